"""The table of what a mask in every block does to Pith's own speed."""

import argparse
import statistics
from dataclasses import replace

from timing import Job, print_heading, print_row, run_pith
from whole import precision_options

JOBS = [
    Job(f"{name}, {size} px", kind, 4, size=size)
    for size in (224, 448)
    for name, kind in (("Prediction", "infer"), ("Training", "train"))
]


def measure(args: argparse.Namespace, job: Job) -> tuple[float, float, float]:
    """Images a second, attention's milliseconds an image, and the connection ratio."""
    result = run_pith(args.pith, job, 1, "--profile", *precision_options(args))
    attention = sum(row["seconds"] for row in result["profile"] if row["operation"] == "attention")
    return result["images_per_s"], 1e3 * attention / job.batch, result["connection_ratio"]


def mask_table(args: argparse.Namespace) -> None:
    columns = ["Dense, images a second", "Masked", "Dense attention, ms", "Masked", "Ratio"]
    print_heading("A mask in every block", "Batch 4", "Connection ratio", *columns)
    for job in JOBS:
        masked_job = replace(job, masked=True)
        rounds = [measure(args, job) + measure(args, masked_job) for _ in range(args.rounds)]
        dense, dense_ms, _, masked, masked_ms, ratio = map(
            statistics.median, zip(*rounds, strict=True)
        )
        figures = [f"{figure:.1f}" for figure in (dense, masked, dense_ms, masked_ms)]
        print_row([job.name, f"{ratio:.0%}", *figures, f"{dense_ms / masked_ms:.2f}"])
