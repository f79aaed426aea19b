#!/usr/bin/env python3
"""Cross-validation of the folded, the masked and the dense ViT, on the same folds.

    bench/study.py busi/images --truth busi/masks --seeds 3 --device cuda
    bench/study.py mias/labels.csv --truth mias/lesions.csv --sizes 224 448 --device cuda

Prints a row for each run, with Pith's own 95% intervals.
"""

import argparse
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from timing import argument_parser, json_lines

MODELS = {"folded": [], "masked": ["--graph", "30,10"], "dense": ["--graph", "dense"]}
COLUMNS = ["Accuracy", "Majority", "Balanced", "AUROC", "Pointing", "Middle", "Chance", "Seconds"]


def estimate(scores: dict[str, Any], name: str) -> str:
    if scores.get(name) is None:
        return ""
    numbers = [scores[name], *(scores.get(f"{name}_ci") or [])]
    value, *ends = (f"{x:.3f}" if name == "auroc" else f"{100 * x:.1f}" for x in numbers)
    return f"{value} ({ends[0]} to {ends[1]})" if ends else value


def run_study(args: argparse.Namespace, seed: int, size: int, model: str) -> str:
    command = [args.pith, "train", args.data, "--out", args.out / f"{model}-{size}-{seed}"]
    command += ["--cv", 5, "--size", size, "--seed", seed, "--device", args.device, *MODELS[model]]
    command += ["--truth", args.truth] if args.truth else []
    command += ["--overwrite", "--json", *args.options.split()]
    result = json_lines(*command)[-1]
    scores = ["accuracy", "majority_accuracy", "balanced_accuracy", "auroc"]
    cells = [model, str(size), str(seed), *(estimate(result["cv"], name) for name in scores)]
    cells += [estimate(result, f"pointing{of}") for of in ("", "_middle", "_chance")]
    return f"| {' | '.join(cells)} | {result['seconds']:.0f} |"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--truth", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/studies"), help="for the runs")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[224])
    parser.add_argument("--seeds", type=int, default=1, help="from 0, which is Pith's default")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    parser.add_argument("--options", default="", help="more options for pith train")
    args = parser.parse_args()

    print(f"| Model | Size | Seed | {' | '.join(COLUMNS)} |\n|---|{'--:|' * (len(COLUMNS) + 2)}")
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = itertools.product(range(args.seeds), args.sizes, args.models)
        for row in pool.map(lambda run: run_study(args, *run), runs):
            print(row, flush=True)


if __name__ == "__main__":
    main()
