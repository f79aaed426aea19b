"""Undirected graphs and their cores, as `pith graph`."""

import os
import threading
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _edges
from ._calls import Call
from ._native import CData, StrPath, ffi, lib, new_result, new_text, texts_at, view
from ._structs import Struct, check_names, read
from .options import Between, CutOptions, GraphFormat, JobOptions

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True)
class Measures:
    """The share of the pairs that are joined: within the core, across, and within the periphery."""

    i_cc: float
    i_cp: float
    i_pp: float
    connection_ratio: float  # the share of ones in a ViT's mask


@dataclass(frozen=True)
class Detection:
    core: list[Hashable]
    fit: float
    trials: int
    p_value: float  # against random graphs with as many edges
    p_value_degrees: float  # against those with the same degrees


class Graph:
    """From a networkx graph, a square numpy or scipy matrix, or a file.

    Weights are never turned into edges silently: where they differ, give `density` or `threshold`,
    or `weight=None` to ignore networkx's. `core` lists nodes; for a file it is as `--core`.
    Each array that a method returns has a value for each of `nodes`.
    """

    nodes: Sequence[Hashable]

    def __init__(
        self,
        source: "networkx.Graph[Any] | ArrayLike | StrPath",
        *,
        core: Iterable[Hashable] | StrPath | None = None,
        weight: str | None = "weight",
        format: GraphFormat | None = None,
        **cut: Unpack[CutOptions],
    ) -> None:
        check_names(cut, CutOptions)
        if isinstance(source, str | os.PathLike):
            listed = (
                core
                if core is None or isinstance(core, str | os.PathLike)
                else ",".join(map(str, core))
            )
            file = Struct("pith_graph_file", path=source, format=format, core=listed)
            self._make(lib.pith_graph_read, file.fill(CutOptions, cut), {})
            self.nodes = self._names()
        elif isinstance(core, str | os.PathLike):
            raise TypeError(f"core={core!r}: give a list of nodes")
        elif hasattr(source, "is_directed"):
            self._create(_edges.of_networkx(source, weight), core, cut)
        else:
            self._create(_edges.of_matrix(source), core, cut)

    @classmethod
    def from_edges(
        cls,
        pairs: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        nodes: int | None = None,
        core: Iterable[int] | None = None,
        **cut: Unpack[CutOptions],
    ) -> Self:
        """From [edges, 2] numbers of nodes, counted from 0."""
        check_names(cut, CutOptions)
        graph = cls.__new__(cls)
        graph._create(_edges.of_pairs(pairs, weights, nodes), core, cut)
        return graph

    @property
    def core(self) -> list[Hashable] | None:
        """None until it is given, detected, or needed by measure() or draw()."""
        info = self._info()
        if not info.in_core:
            return None
        return list(compress(self.nodes, ffi.unpack(info.in_core, info.nodes)))

    def detect(
        self, between: Between | None = None, trials: int | None = None, **job: Unpack[JobOptions]
    ) -> Detection:
        """Finds the split that fits Borgatti and Everett's pattern best, and makes it the core.
        `trials=0` leaves out the test of significance."""
        call, found = _call_of(job), ffi.new("pith_detection *")
        settings = Struct("pith_detect_options", between=between, trials=trials)
        self._run(call, lib.pith_graph_detect, settings, call.runtime, found)
        return read(Detection, found[0], core=self.core)

    def measure(self, patches: int = 0, **job: Unpack[JobOptions]) -> Measures:
        call, measures = _call_of(job), ffi.new("pith_graph_measures *")
        self._run(call, lib.pith_graph_measure, patches, call.runtime, measures)
        return read(Measures, measures[0])

    def cores(self) -> NDArray[np.intc]:
        """The k-core numbers."""
        cores = np.empty(len(self.nodes), np.intc)
        self._run(Call({}), lib.pith_graph_cores, view("int", cores))
        return cores

    def coreness(self) -> tuple[NDArray[np.double], float]:
        """The scores in Borgatti and Everett's continuous model, and its fit. It needs no cut."""
        scores, fit = np.empty(len(self.nodes)), ffi.new("double *")
        self._run(Call({}), lib.pith_graph_coreness, view("double", scores), fit)
        return scores, fit[0]

    def stability(
        self, densities: Sequence[float], between: Between | None = None, **job: Unpack[JobOptions]
    ) -> NDArray[np.double]:
        """The share of the densities at which each node is in the core."""
        call, shares = _call_of(job), np.empty(len(self.nodes))
        pattern = Struct("pith_detect_options", between=between).pointer.between
        cuts = list(densities), len(densities), pattern
        self._run(call, lib.pith_graph_stability, *cuts, call.runtime, view("double", shares))
        return shares

    def draw(self, svg: StrPath, **job: Unpack[JobOptions]) -> None:
        call = _call_of(job)
        self._run(call, lib.pith_graph_draw, call.runtime, new_text(svg))

    def write(self, file: StrPath) -> None:
        """With its core, in the format that the name says. `train(graph=file)` can wire by it."""
        self._run(Call({}), lib.pith_graph_write, new_text(file))

    def edges(self) -> tuple[NDArray[np.intc], NDArray[np.double]]:
        """[edges, 2] places in `nodes`, and the weights."""
        count = self._info().edges
        ends, weights = np.empty((count, 2), np.intc), np.empty(count)
        lib.pith_graph_edges(self._handle[0], view("int", ends), view("double", weights))
        return ends, weights

    def to_numpy(self) -> NDArray[np.double]:
        matrix, (ends, weights) = np.zeros((len(self.nodes),) * 2), self.edges()
        matrix[ends[:, 0], ends[:, 1]] = matrix[ends[:, 1], ends[:, 0]] = weights
        return matrix

    def to_networkx(self) -> "networkx.Graph[Hashable]":
        """Edges have a `weight` and, if the core is known, its nodes have `core=True`."""
        import networkx

        graph: networkx.Graph[Hashable] = networkx.Graph()
        graph.add_nodes_from(self.nodes)
        graph.add_nodes_from(self.core or (), core=True)
        edges = zip(*(array.tolist() for array in self.edges()), strict=True)
        graph.add_weighted_edges_from((self.nodes[a], self.nodes[b], w) for (a, b), w in edges)
        return graph

    def __repr__(self) -> str:
        info = self._info()
        core = f", {info.core:,} in the core" if info.in_core else ""
        return f"<pith.Graph: {info.nodes:,} nodes{core}, {info.edges:,} edges>"

    def _make(self, make: CData, settings: Struct, job: Mapping[str, Any], *more: CData) -> None:
        self._lock = threading.RLock()  # the library lets one thread use a graph at a time
        self._handle = new_result("pith_graph *", lambda place: lib.pith_graph_free(place[0]))
        call = Call(job)
        call.run(make, settings, call.runtime, self._handle, *more)

    def _create(
        self, edges: _edges.Edges, core: Iterable[Hashable] | None, cut: CutOptions
    ) -> None:
        self._make(lib.pith_graph_create, edges.struct(core).fill(CutOptions, cut), {})
        self.nodes = edges.nodes

    def _run(self, call: Call, function: CData, *arguments: object) -> None:
        with self._lock:
            call.run(function, self._handle[0], *arguments)

    def _info(self) -> CData:
        with self._lock:
            return lib.pith_graph_describe(self._handle[0])

    def _names(self) -> list[str]:
        info = self._info()
        return texts_at(info.names, info.nodes)


def _call_of(job: JobOptions) -> Call:
    check_names(job, JobOptions)
    return Call(job)
