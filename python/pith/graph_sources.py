"""Graphs that are drawn at random, or made from time series."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import CData, StrPath, ffi, lib, view
from ._structs import Struct, check_names, read
from .errors import InputError
from .graph import Graph, Measures
from .options import CorrelateOptions, DrawOptions, GenerateOptions, SeriesOptions


def generate_graph(
    kind: Literal["core-periphery", "erdos-renyi", "watts-strogatz", "complete"],
    nodes: int,
    **options: Unpack[GenerateOptions],
) -> Graph:
    """A random graph whose first nodes are its core. See `pith graph generate --help`."""
    check_names(options, GenerateOptions)
    settings = Struct("pith_generate_options", generator=kind, nodes=nodes)
    graph = Graph.__new__(Graph)
    graph._make(lib.pith_graph_generate, settings.fill(DrawOptions, options), options)
    graph.nodes = range(nodes)
    return graph


@dataclass(frozen=True)
class Summary:
    graphs: int
    mean: Measures
    deviation: Measures


@dataclass(frozen=True)
class Correlation:
    graph: Graph  # the group's network
    time_points: int
    least_correlation: float
    subjects: Summary  # each one's own network, under the same cut and core


def correlate(*subjects: ArrayLike | StrPath, **options: Unpack[CorrelateOptions]) -> Correlation:
    """A functional network from each subject's [time points, nodes] array, table or NIfTI scan.
    Nodes that do not vary are left out. Keywords are in `pith graph correlate --help`."""
    check_names(options, CorrelateOptions)
    are_files = all(isinstance(subject, str | os.PathLike) for subject in subjects)
    arrays = [] if are_files else [np.ascontiguousarray(series, np.double) for series in subjects]
    source: dict[str, Any] = {"paths": subjects} if are_files else {"series": _series_of(arrays)}
    settings = Struct("pith_correlate_options", count=len(subjects), **source)
    graph, found = Graph.__new__(Graph), ffi.new("pith_correlation *")
    graph._make(lib.pith_graph_correlate, settings.fill(SeriesOptions, options), options, found)
    graph.nodes = graph._names() if are_files else [int(name) for name in graph._names()]
    return read(Correlation, found[0], graph=graph)


def _series_of(arrays: Sequence[NDArray[np.double]]) -> CData:
    series = ffi.new("pith_series[]", len(arrays))
    for one, array in zip(series, arrays, strict=True):
        if array.ndim != 2:
            raise InputError(f"the series have the shape {array.shape}; give [time points, nodes]")
        one.values = view("double", array)
        one.time_points, one.nodes = array.shape
    return series
