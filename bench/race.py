"""Pith and its peers take turns at one job, so that a drift in the machine's speed hits all."""

import argparse
import functools
import os
import statistics
from dataclasses import dataclass

import torch
from exported import exported_steps
from peers import WARM_UP_SECONDS, Step, peer_step, times_of
from timing import Job, run_pith

MOST_OF_CEILING = 0.85  # no target asks for more


@dataclass
class Race:
    rates: dict[str, list[float]]  # of each runner, in each round
    ceiling: float  # in images a second

    def rate(self, runner: str) -> float:
        return statistics.median(self.rates[runner])

    def best(self, peers: list[str]) -> list[float]:
        """The rate of the fastest of them, in each round."""
        rounds = zip(*(self.rates[peer] for peer in peers if peer in self.rates), strict=True)
        return [max(rates) for rates in rounds]

    def ratios(self, runner: str, peers: list[str]) -> list[float]:
        return [a / b for a, b in zip(self.rates[runner], self.best(peers), strict=True)]

    def share(self) -> float:
        return self.rate("Pith") / self.ceiling

    def meets(self, target: float, peers: list[str]) -> bool:
        ratio = statistics.median(self.ratios("Pith", peers))
        return ratio >= target or self.share() >= MOST_OF_CEILING


@functools.cache
def ceiling_gops(command: str, precision: str, threads: int) -> float:
    job = Job("", "infer", 1, size=32, threads=threads)
    figures = run_pith(command, job, 1, "--precision", precision, "--profile")
    return float(figures["ceiling_gops"] or "nan")


def prepare_peers(
    job: Job, precision: str, compiled: bool, exported: bool
) -> dict[str, list[Step]]:
    """Each peer has one step for each of its settings, and the fastest counts."""
    torch.set_num_threads(job.threads or len(os.sched_getaffinity(0)))
    torch.compiler.reset()
    peers = exported_steps(job, precision) if exported and job.kind == "infer" else {}
    for steps in peers.values():
        for step in steps:
            step()  # claims the memory
    if precision != "int8":
        peers["PyTorch"] = [peer_step(job, "cpu", precision == "bf16", None)]
        if compiled:
            peers["Compiled"] = [peer_step(job, "cpu", precision == "bf16", "default")]
    return peers


def take_turn(step: Step, seconds: float) -> float:
    """The median step's time. A step that outlasts the whole turn needs no warm-up."""
    warming = times_of(step, WARM_UP_SECONDS)
    return statistics.median(warming if warming[0] > seconds else times_of(step, seconds))


def race(
    args: argparse.Namespace,
    job: Job,
    precision: str,
    peers: dict[str, list[Step]],
    ours: dict[str, list[str]],
) -> Race:
    """`ours` names Pith's runners, and gives their options. One of them is "Pith"."""
    rates: dict[str, list[float]] = {runner: [] for runner in [*peers, *ours]}
    for _ in range(args.rounds):
        for peer, steps in peers.items():
            rates[peer].append(job.batch / min(take_turn(step, args.seconds) for step in steps))
        count = max(1, round(args.seconds * max(rates[peer][-1] for peer in peers) / job.batch))
        results = {
            runner: run_pith(args.pith, job, count, "--precision", precision, *options)
            for runner, options in ours.items()
        }
        for runner, result in results.items():
            rates[runner].append(result["images_per_s"])
    operations = 2 * results["Pith"]["multiply_adds"] * (3 if job.kind == "train" else 1)
    return Race(rates, 1e9 * ceiling_gops(args.pith, precision, job.threads) / operations)
