#!/usr/bin/env python3
"""Test accuracy of `pith train` with several sets of options, each against the first.

    bench/accuracy.py flowers/ busi/ --device cuda --jobs 4
    bench/accuracy.py busi/ --compare='--graph dense' --compare='--size 160' --compare=PyTorch

`PyTorch` stands for the first run's settings in PyTorch, without a mask or folding. For each seed,
all get the same split: unless the data set has its own, 20% of the images for the test and 15% of
the rest for validation. Prints means and standard deviations, and paired 95% intervals.
"""

import argparse
import random
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scipy.stats import ttest_rel
from timing import BENCH, argument_parser, json_lines

USUAL = ["--graph dense", "", "--speedup 1", "PyTorch"]


def lay_out_split(data: Path, seed: int, folder: Path) -> None:
    has_test = (data / "test").is_dir()
    for source in sorted((data / "train" if has_test else data).iterdir()):
        files = sorted(source.iterdir())
        random.Random(seed).shuffle(files)
        tested = 0 if has_test else round(0.2 * len(files))
        held_out = tested + round(0.15 * (len(files) - tested))
        for index, file in enumerate(files):
            part = "test" if index < tested else "val" if index < held_out else "train"
            (folder / part / source.name).mkdir(parents=True, exist_ok=True)
            (folder / part / source.name / file.name).symlink_to(file.resolve())
    if has_test:
        (folder / "test").symlink_to((data / "test").resolve())


def accuracy_of(*command: object) -> float:
    return 100 * float(json_lines(*command)[-1]["test_accuracy"])


def run_seed(args: argparse.Namespace, data: Path, seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        split = data if (data / "val").is_dir() else Path(name, "data")
        if split != data:
            lay_out_split(data, seed, split)
        train = [args.pith, "train", split, "--json", "--seed", seed, "--device", args.device]
        peer = [sys.executable, BENCH / "pytorch_recipe.py", split, Path(name, "0/options.json")]
        accuracies = [
            accuracy_of(*peer, args.device)
            if options == "PyTorch"
            else accuracy_of(*train, "--out", f"{name}/{i}", *f"{args.options} {options}".split())
            for i, options in enumerate(args.compare)
        ]
    print(data.name, seed, accuracies, file=sys.stderr)
    return accuracies


def difference(ours: list[float], theirs: list[float]) -> str:
    low, high = ttest_rel(ours, theirs).confidence_interval()
    return f"{statistics.mean(ours) - statistics.mean(theirs):+.1f} ({low:+.1f} to {high:+.1f})"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="seeds that run at once")
    parser.add_argument("--options", default="", help="more options for pith train")
    parser.add_argument("--compare", action="append", help=f"default: {USUAL}")
    args = parser.parse_args()
    args.compare = args.compare or USUAL

    print("| Data | Options | Accuracy | Less the first |")
    print("|---|---|--:|--:|")
    with ThreadPoolExecutor(args.jobs) as pool:
        seeds = range(1, args.seeds + 1)
        runs = [[pool.submit(run_seed, args, data, seed) for seed in seeds] for data in args.data]
        for data, futures in zip(args.data, runs, strict=True):
            columns = [list(column) for column in zip(*(f.result() for f in futures), strict=True)]
            for options, column in zip(args.compare, columns, strict=True):
                spread = f"{statistics.mean(column):.1f} ± {statistics.stdev(column):.1f}"
                gain = "" if column is columns[0] else difference(column, columns[0])
                print(f"| {data.name} | {options} | {spread} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
