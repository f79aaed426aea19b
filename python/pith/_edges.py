"""Graphs as Python holds them, as the library's list of edges."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import view
from ._structs import Struct
from .errors import InputError, OptionError


@dataclass(frozen=True)
class Edges:
    nodes: Sequence[Hashable]  # a range, unless they have names
    ends: ArrayLike
    weights: ArrayLike | None
    directed: bool

    def struct(self, core: Iterable[Hashable] | None) -> Struct:
        weights = None if self.weights is None else np.ascontiguousarray(self.weights, np.double)
        ends = np.ascontiguousarray(self.ends, np.intc)
        return Struct(
            "pith_edges",
            nodes=len(self.nodes),
            count=len(ends),
            ends=view("int", ends),
            weights=view("double", weights),
            directed=self.directed,
            names=None if isinstance(self.nodes, range) else map(str, self.nodes),
            in_core=view("bool", None if core is None else self._flags(set(core))),
        )

    def _flags(self, core: set[Hashable]) -> NDArray[np.bool_]:
        unknown = core.difference(self.nodes)
        if unknown or any(isinstance(node, bool | np.bool_) for node in core):
            stranger = next(iter(unknown or core))
            raise OptionError(f"core: {stranger!r} is no node; list the nodes of the core")
        return np.array([node in core for node in self.nodes])


def of_networkx(graph: Any, weight: str | None) -> Edges:
    index = {node: at for at, node in enumerate(graph)}
    ends = [(index[a], index[b]) for a, b in graph.edges()]
    weights = [edge[2] for edge in graph.edges(data=weight, default=1)] if weight else None
    return Edges(list(index), ends, weights, graph.is_directed())


def of_matrix(matrix: Any) -> Edges:
    is_sparse = hasattr(matrix, "tocsr")
    matrix = matrix.tocsr().tocoo() if is_sparse else np.asarray(matrix)  # the first sums repeats
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"the shape {matrix.shape} is no square matrix; give pairs of nodes to "
            "Graph.from_edges(), and time series to pith.correlate()"
        )
    rows, columns = (matrix.row, matrix.col) if is_sparse else np.nonzero(matrix)
    ends = np.stack([rows, columns], axis=1, dtype=np.intc)
    return Edges(
        range(matrix.shape[0]), ends, matrix.data if is_sparse else matrix[rows, columns], True
    )


def of_pairs(pairs: ArrayLike, weights: ArrayLike | None, nodes: int | None) -> Edges:
    ends = np.asarray(pairs)
    if ends.ndim != 2 or ends.shape[1] != 2 or ends.dtype.kind not in "iu":
        raise InputError(f"the edges are {ends.dtype} of {ends.shape}; give integers of (edges, 2)")
    if weights is not None and np.shape(weights) != (len(ends),):
        raise InputError(f"the weights are {np.shape(weights)}; give one for each of {len(ends)}")
    least, most = int(ends.min(initial=0)), int(ends.max(initial=0))
    if least < 0 or most > np.iinfo(np.intc).max:
        raise InputError(f"the nodes go from {least} to {most}; number them from 0, without gaps")
    return Edges(range(most + 1 if nodes is None else nodes), ends, weights, False)
