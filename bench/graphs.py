"""Times `pith graph` beside cpnet, igraph, networkx and numpy, in one run.

Pith is timed as a whole process, from its file to its output. The peers are timed in this process,
after their imports and, for cpnet, after its compilation.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cpnet
import igraph
import networkx
import numpy as np
from scipy import stats
from timing import argument_parser

nibabel: Any = importlib.import_module("nibabel")  # its annotations are too partial to check by


@dataclass(frozen=True)
class Outcome:
    seconds: float
    megabytes: float
    output: bytes

    @property
    def last(self) -> dict[str, Any]:
        return dict(json.loads(self.output.splitlines()[-1]))


def pith(args: argparse.Namespace, *words: object, repeats: int = 1) -> Outcome:
    """The quickest of some runs. GNU time gives the memory, which Python's fork would inflate."""
    outcomes = []
    for _ in range(repeats):
        line = ["/usr/bin/time", "-f", "%M", args.pith, "graph", *map(str, words)]
        start = time.perf_counter()
        done = subprocess.run(line, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        outcomes.append(Outcome(seconds, int(done.stderr.split()[-1]) / 1000, done.stdout))
    return min(outcomes, key=lambda outcome: outcome.seconds)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compare(name: str, peer: float, own: float, target: float | None = None) -> None:
    verdict = "" if target is None else f" (target {target:g}: "
    verdict += "" if target is None else "met)" if peer / own >= target else "MISSED)"
    print(f"  {name}: {peer:.3f} s against {own:.3f} s, {peer / own:.1f} times{verdict}")


def planted(args: argparse.Namespace, nodes: int, degree: float) -> Path:
    """A twentieth of the nodes are core; the blocks' densities are as 20 to 5 to 1."""
    path = Path(args.folder) / f"planted-{nodes}.txt"
    sparse = degree / nodes / (20 * 0.05**2 + 5 * 2 * 0.05 * 0.95 + 0.95**2)
    wiring = ",".join(f"{sparse * factor:.12f}" for factor in (20, 5, 1))
    size = ["--nodes", nodes, "--core", nodes // 20]
    if not path.exists():
        pith(args, "generate", "cp", *size, "--wiring", wiring, "--unchecked", "--out", path)
    return path


def shuffled(args: argparse.Namespace, nodes: int) -> Path:
    """The same with its nodes and lines in random order, as real files have them."""
    path = Path(args.folder) / f"shuffled-{nodes}.txt"
    if not path.exists():
        lines = planted(args, nodes, 20).read_text().splitlines()
        edges = np.loadtxt((line for line in lines if " " in line), dtype=np.int64)
        random = np.random.default_rng(0)
        edges = random.permutation(nodes)[edges[random.permutation(len(edges))] - 1]
        path.write_text("".join(f"{a} {b}\n" for a, b in edges.tolist()))
    return path


def survey(args: argparse.Namespace) -> None:
    print(f"Table 1: {pith(args, 'survey', repeats=3).seconds:.2f} s (target: under 2)")


def detect(args: argparse.Namespace) -> None:
    """On a scale-free graph most of cpnet's starts never settle, and then its time is cubic."""
    cpnet.BE(num_runs=1).detect(networkx.karate_club_graph())
    path = Path(args.folder) / "detect.txt"
    for name, graph in [
        ("a planted core", networkx.read_edgelist(planted(args, 3000, 12))),
        ("a scale-free graph", networkx.barabasi_albert_graph(args.cpnet_nodes, 5, 0)),
    ]:
        networkx.write_edgelist(graph, path, data=False)
        peer = cpnet.BE()
        seconds, _ = timed(partial(peer.detect, graph))
        own = pith(args, "detect", path, "--between", "one", "--trials", 0, "--json", repeats=5)
        print(f"Borgatti-Everett on {name} of {len(graph)} nodes and {graph.size()} edges:")
        print(f"  fit {own.last['fit']:.5f}, cpnet's {peer.Q_:.5f}")
        compare("cpnet", seconds, own.seconds, 1000)


def million(args: argparse.Namespace) -> None:
    own = pith(args, "detect", shuffled(args, args.nodes), "--trials", 0, "--json")
    print(f"{own.last['nodes']} nodes and {own.last['edges']} edges, read and split: ", end="")
    print(f"{own.seconds:.1f} s, {own.megabytes:.0f} MB (target: under 10 s and 1,000 MB)")


def cores(args: argparse.Namespace) -> None:
    path = shuffled(args, args.nodes)
    reading, graph = timed(lambda: igraph.Graph.Read_Edgelist(str(path), directed=False))
    peeling, theirs = timed(graph.coreness)
    own = pith(args, "cores", path)
    rows = np.loadtxt(own.output.splitlines()[1:], dtype=np.int64)
    assert np.array_equal(rows[:, 1], np.array(theirs)[rows[:, 0]])
    print(f"k-cores of {graph.vcount()} nodes, equal to igraph's:")
    compare("igraph, from the file", reading + peeling, own.seconds, 1)
    alone = subprocess.run([Path(args.pith).with_name("time_cores"), path], capture_output=True)
    compare("igraph, in memory", peeling, float(alone.stdout), 1)


def small_cores(args: argparse.Namespace) -> None:
    path = shuffled(args, args.nodes // 20)
    seconds, _ = timed(lambda: networkx.core_number(networkx.read_edgelist(path)))
    print(f"k-cores of {args.nodes // 20} nodes:")
    compare("networkx, from the file", seconds, pith(args, "cores", path).seconds)


def whole_matrix(path: Path, edges: int) -> int:
    scan = np.asarray(nibabel.load(path).dataobj)
    matrix: Any = np.corrcoef(scan.reshape(-1, scan.shape[3], order="F"), dtype=np.float32)
    np.fill_diagonal(matrix, 0)
    least = np.partition(matrix, -2 * edges, axis=None)[-2 * edges]
    return len(np.flatnonzero(matrix >= least)) // 2


def by_blocks(path: Path, edges: int) -> int:
    """numpy at its best: the upper triangle a block at a time, under a floor that rises."""
    scan = np.asarray(nibabel.load(path).dataobj)
    series = scan.reshape(-1, scan.shape[3], order="F")
    series = series - series.mean(axis=1, keepdims=True)
    series = np.ascontiguousarray(series / np.linalg.norm(series, axis=1, keepdims=True))
    floor, weights, places = 0.0, np.empty(0, np.float32), np.empty(0, np.int64)
    for first in range(0, len(series), 512):
        block = series[first : first + 512] @ series[first:].T
        block[np.tril_indices(len(block))] = 0
        found = np.flatnonzero(block > floor)
        weights = np.concatenate([weights, block.ravel()[found]])
        places = np.concatenate([places, found + first * len(series)])
        if len(weights) > 2 * edges or first + 512 >= len(series):
            floor = np.partition(weights, -edges)[-edges]
            kept = weights >= floor
            weights, places = weights[kept], places[kept]
    return len(places)


def correlate(args: argparse.Namespace) -> None:
    random = np.random.default_rng(0)
    labels = np.where(random.random((50, 20, args.voxels // 1000)) < 0.3, 1, 2).astype(np.int16)
    scan = random.standard_normal((*labels.shape, 200), np.float32)
    scan += (0.6 / labels[..., None] * random.standard_normal(200)).astype(np.float32)
    path, mask = Path(args.folder) / "scan.nii", Path(args.folder) / "labels.nii"
    nibabel.save(nibabel.Nifti1Image(scan, np.eye(4)), path)
    nibabel.save(nibabel.Nifti1Image(labels, np.eye(4)), mask)
    own = pith(args, "correlate", path, "--labels", mask, "--density", 0.01, "--json", repeats=2)
    edges = own.last["edges"]
    print(f"Correlation of {labels.size} voxels, {edges} edges, in {own.megabytes:.0f} MB:")
    if labels.size <= 25000:  # beyond that, the whole matrix takes gigabytes
        compare("numpy.corrcoef", timed(lambda: whole_matrix(path, edges))[0], own.seconds, 2)
    compare("numpy by blocks", timed(lambda: by_blocks(path, edges))[0], own.seconds, 2)


def p_values(args: argparse.Namespace) -> None:
    path, found = Path(args.folder) / "null.txt", []
    for seed in range(300):
        pith(args, "generate", "er", "--nodes", 100, "--seed", seed, "--out", path)
        found.append(pith(args, "detect", path, "--trials", 19, "--seed", seed, "--json").last)
    for field in ("p_value", "p_value_degrees"):
        ranks = [round(20 * line[field]) - 1 for line in found]
        counts = np.bincount(np.array(ranks) // 4, minlength=5)
        print(f"{field} of 300 random graphs, by fifths: {counts}; ", end="")
        print(f"{ranks.count(0)} at 0.05; chi-square p = {stats.chisquare(counts).pvalue:.2f}")


def main() -> None:
    parts = [survey, detect, million, cores, small_cores, correlate, p_values]
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    parser.add_argument("--folder", help="keeps the generated files between runs")
    parser.add_argument("--cpnet-nodes", type=int, default=900, help="of the scale-free graph")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--voxels", type=int, default=20_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.folder = args.folder or scratch
        os.makedirs(args.folder, exist_ok=True)
        for part in parts:
            if not args.parts or part.__name__ in args.parts:
                part(args)


if __name__ == "__main__":
    main()
