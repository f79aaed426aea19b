#!/usr/bin/env python3
"""Times Pith and PyTorch in turns on the CPU, ViT-S/16 at 224 px, and prints a table.

    [taskset -c 0,1] bench/speed.py [--precision fp32]

Needs torch and timm. PyTorch's figure is the better of eager and compiled. Run nothing else.
"""

import argparse
import ctypes
import statistics
from pathlib import Path

import torch
from timing import Job, peer_step, rate_of, run_pith

JOBS = [
    Job("Training, batch 32", "train", 32, 1.5),
    Job("Prediction, batch 32", "infer", 32, 1.7),
    Job("Prediction, batch 1", "infer", 1, 1.7),
]
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def spare_pytorch_its_page_faults() -> None:
    """By default glibc returns each step's activations to the system, which slows PyTorch."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(M_MMAP_MAX, 0)


def compare(args: argparse.Namespace, job: Job, precision: str) -> str:
    steps = args.steps * (10 if job.batch == 1 else 1)
    modes = [None, "default"] if args.compile else [None]
    peers = [peer_step(job, "cpu", precision == "bf16", mode) for mode in modes]
    rounds = [
        [
            run_pith(args.pith, job, steps, "--precision", precision)["images_per_s"],
            *(rate_of(job, peer, steps) for peer in peers),
        ]
        for _ in range(args.rounds)
    ]
    ratios = [pith / max(theirs) for pith, *theirs in rounds]
    rates = [f"{statistics.median(column):.1f}" for column in zip(*rounds, strict=True)]
    rates += [] if args.compile else [""]
    ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    target = job.target if precision == "bf16" else ""
    return f"| {job.name} | {' | '.join(rates)} | {ratio} | {target} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--pith", default=str(Path(__file__).parents[1] / "build/pith"))
    parser.add_argument("--precision", choices=["fp32", "bf16"], help="default: Pith's")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    spare_pytorch_its_page_faults()
    ours = run_pith(
        args.pith, JOBS[-1], 1, *(["--precision", args.precision] if args.precision else [])
    )
    torch.set_num_threads(ours["threads"])

    print("{kernels}, {precision}, {threads} threads,".format(**ours), "PyTorch", torch.__version__)
    print("\n| Images a second | Pith | PyTorch | Compiled | Ratio (range) | Target |")
    print("|---|--:|--:|--:|--:|--:|")
    for job in JOBS:
        torch.compiler.reset()
        print(compare(args, job, ours["precision"]), flush=True)


if __name__ == "__main__":
    main()
