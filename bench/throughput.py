"""The tables of images a second: ViT-S/16 against every peer, and other shapes against PyTorch."""

import argparse
import re
import statistics
from dataclasses import replace
from importlib import metadata

from peers import keep_freed_memory
from race import Race, prepare_peers, race
from timing import DINOV2, VIT_B, VIT_TI, Job, print_heading, print_row, run_pith

PYTORCH = ["PyTorch", "Compiled"]
PEERS = [*PYTORCH, "ONNX Runtime", "OpenVINO"]
JOBS = [
    Job("Training, batch 32", "train", 32, 2.0),
    Job("Prediction, batch 32", "infer", 32, 2.0),
    Job("Prediction, batch 1", "infer", 1, 2.0),
]
BF16_SHARE = 0.8  # of the ceiling, for prediction
USUAL = Job("ViT-S, 224 px, batch 8", "infer", 8, 1.6)
SHAPES = [
    replace(USUAL, name="ViT-Ti", model=VIT_TI),
    replace(USUAL, name="ViT-B", model=VIT_B),
    replace(USUAL, name="DINOv2-S", model=DINOV2),
    *(replace(USUAL, name=f"{size} px", size=size) for size in (112, 160, 384, 448)),
    *(replace(USUAL, name=f"Batch {batch}", batch=batch) for batch in (3, 7, 100)),
    *(replace(USUAL, name=f"{classes:,} classes", classes=classes) for classes in (2, 1000)),
    replace(USUAL, name="One thread", threads=1),
]


def describe(args: argparse.Namespace) -> tuple[str, str]:
    """The precision to run in, and a line on what runs."""
    options = ["--precision", args.precision] if args.precision else []
    ours = run_pith(args.pith, Job("", "infer", 1, size=32), 1, *options)
    peers = [
        f"{each.name} {each.version}"
        for name in ("torch", "onnxruntime", "openvino")
        for each in metadata.distributions(name=name)
    ]
    return ours["precision"], ", ".join(["{kernels}, {threads} threads".format(**ours), *peers])


def ratio_text(result: Race, runner: str, peers: list[str]) -> str:
    ratios = result.ratios(runner, peers)
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
    return f"{statistics.median(ratios):.2f}{spread}"


def print_main_rows(job: Job, precision: str, result: Race) -> None:
    yardstick = ["ONNX Runtime"] if precision == "int8" else PYTORCH

    def cells(runner: str) -> list[str]:
        rates = [f"{result.rate(r):.1f}" if r in result.rates else "" for r in [runner, *PEERS]]
        fastest = statistics.median(result.ratios(runner, PEERS))
        return [*rates, ratio_text(result, runner, yardstick), f"{fastest:.2f}"]

    misses = {
        "ratio": not result.meets(job.target, yardstick),
        "OpenVINO": "OpenVINO" in result.rates and result.rate("OpenVINO") > result.rate("Pith"),
        "share": precision == "bf16" and job.kind == "infer" and result.share() < BF16_SHARE,
    }
    missed = ", ".join(name for name, is_missed in misses.items() if is_missed)
    met = f"no: {missed}" if missed else "yes"
    if precision == "fp32" and job.kind == "infer":
        met = "no target"
    ceiling = [f"{result.ceiling:.1f}", f"{result.share():.0%}"]
    print_row([f"{job.name}, {precision}", *cells("Pith"), *ceiling, met])
    if "Folded" in result.rates:
        print_row(["The same, folded", *cells("Folded"), "", "", ""])


def main_table(args: argparse.Namespace) -> None:
    keep_freed_memory()
    floats, running = describe(args)
    columns = ["Pith", *PEERS, "Ratio (range)", "To the fastest", "Ceiling", "Share", "Met"]
    print_heading(f"ViT-S/16: {running}", "Images a second", *columns)
    ours: dict[str, list[str]] = {"Pith": []}
    if args.speedup != "1":
        ours["Folded"] = ["--speedup", args.speedup]
    rows = [(job, floats) for job in JOBS] + [(job, "int8") for job in JOBS if job.kind == "infer"]
    for job, precision in rows:
        if re.search(args.only, f"{job.name}, {precision}"):
            peers = prepare_peers(job, precision, args.compile, exported=True)
            print_main_rows(job, precision, race(args, job, precision, peers, ours))


def shape_cells(args: argparse.Namespace, job: Job, precision: str) -> list[str]:
    peers = prepare_peers(job, precision, args.compile, exported=False)
    result = race(args, job, precision, peers, {"Pith": []})
    ratio = ratio_text(result, "Pith", PYTORCH)
    return [
        f"{result.rate('Pith'):.1f}",
        f"{statistics.median(result.best(PYTORCH)):.1f}",
        ratio if result.meets(job.target, PYTORCH) else f"{ratio} †",
        f"{result.share():.0%}",
    ]


def width_table(args: argparse.Namespace) -> None:
    keep_freed_memory()
    precision, running = describe(args)
    columns = ["PyTorch", "Ratio", "Share"]
    title = f"Other shapes, {precision}: {running}"
    print_heading(title, f"Changed from {USUAL.name}", "Prediction", *columns, "Training", *columns)
    for shape in SHAPES:
        if re.search(args.only, shape.name):
            jobs = [shape, replace(shape, kind="train")]
            print_row([shape.name, *(c for j in jobs for c in shape_cells(args, j, precision))])
    print("\n† misses the target.")
