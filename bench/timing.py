"""What the benchmarks share: a job to time, running Pith, and printing tables."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
CACHE = BENCH.parent / "build/bench"  # checkpoints, exported models and compiled code
MASK_OPTIONS = ["--graph", "30,4", "--assign", "shared", "--dense-blocks", "0"]
CONNECTION_RATIO = 0.3  # about that graph's

VIT_TI, VIT_S, VIT_B = (f"vit_{size}_patch16_224" for size in ("tiny", "small", "base"))
DINOV2 = "vit_small_patch14_dinov2"
ARCHITECTURES = {VIT_TI: "vit-t16", VIT_S: "vit-s16", VIT_B: "vit-b16"}


@dataclass(frozen=True)
class Job:
    name: str
    kind: str  # "train" or "infer"
    batch: int
    target: float = 0  # for Pith's speed over the peer's
    masked: bool = False
    model: str = VIT_S  # timm's name
    size: int = 224
    classes: int = 100
    threads: int = 0  # all


def checkpoint(model: str) -> Path:
    """A timm folder with random weights. Another process saves it, so this one stays small."""
    folder = CACHE / model
    if not (folder / "config.json").exists():
        subprocess.run([sys.executable, BENCH / "peers.py", model, folder], check=True)
    return folder


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """With the option that every benchmark has."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pith", default=str(BENCH.parent / "build/pith"), type=os.path.abspath)
    return parser


def json_lines(*command: object, env: dict[str, str] | None = None) -> list[dict[str, Any]]:
    """What the command prints. Its failure ends the benchmark."""
    line = [str(word) for word in command]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode != 0:
        sys.exit(f"{' '.join(line[:2])}: {done.stderr}")
    return [json.loads(text) for text in done.stdout.splitlines()]


def run_pith(command: str, job: Job, steps: int, *options: str) -> dict[str, Any]:
    line = [command, "bench", job.kind, "--batch", str(job.batch), "--steps", str(steps), "--json"]
    if job.model in ARCHITECTURES:
        line += ["--arch", ARCHITECTURES[job.model]]
    else:
        line += ["--from", str(checkpoint(job.model))]
    line += ["--size", str(job.size), "--classes", str(job.classes)]
    line += ["--threads", str(job.threads)] if job.threads else []
    return json_lines(*line, *options, *(MASK_OPTIONS if job.masked else []))[-1]


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(columns)
    print("|---|" + "--:|" * (len(columns) - 1), flush=True)
