"""Weighted hypercores: the largest k for which a vertex is in a part of the hypergraph where every
vertex has a strength of k, and every hyperedge `least` vertices."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._calls import Call
from ._native import ffi, lib, view
from ._structs import Struct
from .errors import InputError


def hypercores(memberships: Iterable[Sequence[Any]], least: int = 2) -> dict[Hashable, float]:
    """Each vertex's core number, from (vertex, hyperedge) or (vertex, hyperedge, weight). For a
    bipartite networkx graph, give `graph.edges(vertices, data="weight", default=1)`."""
    vertices: dict[Hashable, int] = {}
    hyperedges: dict[Hashable, int] = {}

    def incidence(vertex: Hashable, hyperedge: Hashable, weight: float = 1) -> dict[str, float]:
        return {
            "vertex": vertices.setdefault(vertex, len(vertices)),
            "hyperedge": hyperedges.setdefault(hyperedge, len(hyperedges)),
            "weight": weight,
        }

    incidences = ffi.new("pith_incidence[]", [incidence(*member) for member in memberships])
    graph = Struct(
        "pith_hypergraph",
        vertices=len(vertices),
        hyperedges=len(hyperedges),
        incidences=incidences,
        count=len(incidences),
    )
    cores = np.empty(len(vertices))
    Call({}).run(lib.pith_hypercores, graph, least, view("double", cores))
    return dict(zip(vertices, cores.tolist(), strict=True))


def matrix_hypercores(
    weights: ArrayLike, least: int = 2, *, negative: bool = False, unweighted: bool = False
) -> NDArray[np.double]:
    """Each row's core number, where columns are hyperedges. It takes the positive entries, in
    float32, or else the magnitudes of the `negative` ones."""
    values = np.ascontiguousarray(weights, np.float32)
    if values.ndim != 2:
        raise InputError(f"the weights have the shape {values.shape}; give [vertices, hyperedges]")
    matrix = Struct(
        "pith_weight_matrix",
        values=view("float", values),
        rows=values.shape[0],
        columns=values.shape[1],
        negative=negative,
        unweighted=unweighted,
    )
    cores = np.empty(len(values))
    Call({}).run(lib.pith_matrix_hypercores, matrix, least, view("double", cores))
    return cores
