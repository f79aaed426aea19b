#!/usr/bin/env python3
"""Times Pith and PyTorch on one GPU, ViT-S/16 in bf16, and prints a table.

    bench/gpu.py build/pith

Needs torch and timm. Each PyTorch job has a process of its own, so that all compile at once; they
are then timed one at a time, each right after Pith's run of the same job.
"""

import argparse
import multiprocessing
from multiprocessing.connection import Connection
from multiprocessing.synchronize import RLock
from typing import Any

import torch
from peers import Step, peer_step, rate_of, seconds_of
from timing import Job, run_pith
from torch._inductor.runtime.benchmarking import benchmarker

JOBS = [
    Job("Training, batch 256", "train", 256, 1.5),
    Job("Training with a mask, batch 256", "train", 256, 2.0, masked=True),
    Job("Prediction, batch 256", "infer", 256, 1.5),
    Job("Prediction, batch 1", "infer", 1, 2.0),
]


def pith_rate(command: str, job: Job, steps: int) -> float:
    figures = run_pith(command, job, steps, "--device", "cuda", "--precision", "bf16")
    return float(figures["images_per_s"])


def with_upload(job: Job, step: Step) -> Step:
    """Pith's step starts by copying the pixels' bytes from the host."""
    host = torch.zeros(job.batch, 224, 224, 3, dtype=torch.uint8).pin_memory()
    device = host.cuda()
    return lambda: (device.copy_(host, non_blocking=True), step())


def tune_in_turn(gpu: RLock) -> None:
    """The autotuner would choose badly if it timed kernels beside another process's."""
    benchmark = benchmarker.benchmark_gpu

    def alone(*args: Any, **kwargs: Any) -> Any:
        with gpu:
            return benchmark(*args, **kwargs)

    benchmarker.benchmark_gpu = alone


def run_peer(job: Job, args: argparse.Namespace, gpu: RLock, parent: Connection) -> None:
    tune_in_turn(gpu)
    step = peer_step(job, "cuda", True, "max-autotune" if args.compile else None)
    for _ in range(3):  # compiles, then records CUDA graphs
        seconds_of(step)
    parent.send("ready")
    parent.recv()
    parent.send([rate_of(job, each, args.steps) for each in (step, with_upload(job, step))])


def start_peers(args: argparse.Namespace) -> list[Connection]:
    """Returns once all are ready to be timed."""
    context = multiprocessing.get_context("spawn")
    gpu = context.RLock()
    peers: list[Connection] = []
    for job in JOBS:
        ours, theirs = context.Pipe()
        context.Process(target=run_peer, args=(job, args, gpu, theirs)).start()
        theirs.close()
        peers.append(ours)
    for peer in peers:
        peer.recv()
    return peers


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pith", help="the path of the command")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    pith_rate(args.pith, JOBS[-1], 1)  # fails now, if at all, and not after minutes of compiling
    peers = start_peers(args)

    mode = "max-autotune" if args.compile else "eager"
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__} ({mode})\n")
    print("| Images a second | Pith | PyTorch | Ratio | Target | PyTorch with the upload | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for job, peer in zip(JOBS, peers, strict=True):
        pith = pith_rate(args.pith, job, args.steps)
        peer.send("go")
        resident, uploading = peer.recv()
        print(
            f"| {job.name} | {pith:,.0f} | {resident:,.0f} | {pith / resident:.2f} "
            f"| {job.target:g} | {uploading:,.0f} | {pith / uploading:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
