#!/usr/bin/env python3
"""Times Pith and PyTorch on one GPU, ViT-S/16 in bf16, and prints a table.

    bench/gpu.py build/pith

Needs torch and timm. Each PyTorch job has a process of its own, so that all compile at once; they
are then timed one at a time, each right after Pith's run of the same job.
"""

import argparse
import multiprocessing
import sys
import time
from multiprocessing.connection import Connection
from multiprocessing.synchronize import RLock
from typing import Any

import torch
from peers import Step, peer_step, rate_of, seconds_of
from timing import Job, print_heading, print_row, run_pith
from torch._inductor.runtime.benchmarking import benchmarker

DENSE = Job("Training, batch 256", "train", 256, 1.5)
JOBS = [
    DENSE,
    Job("Training with a mask, batch 256", "train", 256, 2.0, masked=True),
    Job("Prediction, batch 256", "infer", 256, 1.5),
    Job("Prediction, batch 1", "infer", 1, 2.0),
]
FOLDED_TARGET = 3.0
SPEEDUPS = ["1.3", "2"]  # the first is the default of `pith train`


def pith_rate(args: argparse.Namespace, job: Job, *options: str) -> float:
    on_gpu = ("--device", "cuda", "--precision", "bf16")
    return float(run_pith(args.pith, job, args.steps, *on_gpu, *options)["images_per_s"])


def peer_rate(job: Job, step: Step, steps: int) -> float:
    """Pith waits for each step. PyTorch may queue several, which hides Python's time."""
    queued = 5 if job.batch > 1 else 1
    return queued * rate_of(job, lambda: [step() for _ in range(queued)], -(-steps // queued))


def tune_in_turn(gpu: RLock) -> None:
    """The autotuner would choose badly if it timed kernels beside another process's."""
    benchmark = benchmarker.benchmark_gpu

    def alone(*args: Any, **kwargs: Any) -> Any:
        with gpu:
            return benchmark(*args, **kwargs)

    benchmarker.benchmark_gpu = alone


def run_peer(job: Job, args: argparse.Namespace, gpu: RLock, parent: Connection) -> None:
    began = time.monotonic()
    tune_in_turn(gpu)
    step = peer_step(job, "cuda", True, None if args.mode == "eager" else args.mode)
    with gpu:
        for _ in range(3):  # records CUDA graphs
            seconds_of(step)
    print(f"{job.name}: ready after {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)
    parent.send("ready")
    parent.recv()
    with gpu:
        parent.send(peer_rate(job, step, args.steps))


def start_peer(job: Job, args: argparse.Namespace, gpu: RLock) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=run_peer, args=(job, args, gpu, theirs)).start()
    theirs.close()
    return ours


def print_ratio(name: str, pith: float, peer: float, target: float) -> None:
    print_row([name, f"{pith:,.0f}", f"{peer:,.0f}", f"{pith / peer:.2f}", f"{target:g}"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pith", help="the path of the command")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--mode", default="max-autotune", help="torch.compile's, or eager")
    args = parser.parse_args()
    pith_rate(args, JOBS[-1])  # fails now, if at all, and not after minutes of compiling
    gpu = multiprocessing.get_context("spawn").RLock()
    peers = [start_peer(job, args, gpu) for job in JOBS]
    for peer in peers:
        peer.recv()

    title = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__} ({args.mode})"
    print_heading(title, "Images a second", "Pith", "PyTorch", "Ratio", "Target")
    for job, peer in zip(JOBS, peers, strict=True):
        pith = pith_rate(args, job)
        peer.send("go")
        rate = peer.recv()
        print_ratio(job.name, pith, rate, job.target)
        for speedup in SPEEDUPS if job is DENSE else []:
            folded = pith_rate(args, job, "--speedup", speedup)
            print_ratio(f"Training, `--speedup {speedup}`", folded, rate, FOLDED_TARGET)


if __name__ == "__main__":
    main()
