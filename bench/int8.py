#!/usr/bin/env python3
"""What `--precision int8` costs in accuracy, and how often it agrees with fp32.

    bench/int8.py run cifar100/test --kernels amx avx2 [--images 2000] [--reference-device cuda]

The images are in class folders, named as the model names its classes. The interval is the paired
95% one.
"""

import argparse
import math
import random
import statistics
from pathlib import Path

from timing import argument_parser, json_lines


def predict(args: argparse.Namespace, files: list[Path], kernels: str, *options: str) -> list[str]:
    command = [args.pith, "predict", args.model, *files, "--json", *options]
    answers = json_lines(*command, env={"PITH_KERNELS": kernels} if kernels else None)
    labels = {answer["file"]: answer["label"] for answer in answers}
    return [labels[str(file)] for file in files]


def row(name: str, labels: list[str], reference: list[str], truth: list[str]) -> str:
    triples = list(zip(labels, reference, truth, strict=True))
    accuracy = 100 * statistics.mean(label == true for label, _, true in triples)
    agreement = 100 * statistics.mean(label == other for label, other, _ in triples)
    changes = [100 * ((label == true) - (other == true)) for label, other, true in triples]
    margin = 1.96 * statistics.stdev(changes) / math.sqrt(len(changes))
    change = f"{statistics.mean(changes):+.2f} ± {margin:.2f}"
    return f"| {name} | {accuracy:.2f}% | {change} | {agreement:.2f}% |"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kernels", nargs="+", default=[""], help="values of PITH_KERNELS")
    parser.add_argument("--images", type=int, help="a seeded sample of so many")
    parser.add_argument("--reference-device", default="cpu", help="where fp32 runs")
    args = parser.parse_args()
    files = sorted(args.folder.glob("*/*"))
    files = random.Random(0).sample(files, min(args.images or len(files), len(files)))
    truth = [file.parent.name for file in files]
    reference = predict(args, files, "", "--precision", "fp32", "--device", args.reference_device)

    print(f"| {len(files)} images | Accuracy | Change, in points | Agrees with fp32 |")
    print("|---|--:|--:|--:|")
    print(row("fp32", reference, reference, truth), flush=True)
    for kernels in args.kernels:
        labels = predict(args, files, kernels, "--precision", "int8")
        print(row(f"int8 {kernels}", labels, reference, truth), flush=True)


if __name__ == "__main__":
    main()
