#!/usr/bin/env python3
"""Small networks: `pith train` beside PyTorch at its best, and the time that redraws take.

    bench/convnet.py [--data CIFAR_10_FOLDER] [--rounds N] [--compile]

Pith's figure is an epoch's, with its loader. PyTorch gets its images ready as floats in memory, and
the fastest of its layouts. The ratio is to its faster precision.
"""

import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from convnet_twin import ConvnetTwin
from timing import argument_parser, json_lines, print_heading, print_row

BATCH = 64
HAS_BF16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
PRECISIONS = {"PyTorch, fp32": False} | ({"PyTorch, bf16": True} if HAS_BF16 else {})
# --arch, filters, dense widths, images in an epoch, and the target for Pith over PyTorch
NETWORKS: list[tuple[str, list[int], list[int], int, float]] = [
    ("lenet", [6, 16], [120, 84], 12800, 3),
    ("lenet:32,64,256,128", [32, 64], [256, 128], 2560, 2),
    ("mlp", [], [512, 256], 6400, 2),
]


def write_noise(folder: Path, images: int = 2560) -> Path:
    """In CIFAR-10's layout."""
    random = np.random.default_rng(0)
    folder.mkdir()
    for number in range(1, 6):
        records = random.integers(0, 256, (images, 3073), np.uint8)
        records[:, 0] %= 10
        records.tofile(folder / f"data_batch_{number}.bin")
    return folder


def time_pith(command: str, data: Path, arch: str, images: int, out: Path) -> float:
    line = [command, "train", str(data), "--arch", arch, "--recipe", "poster", "--epochs", "3"]
    line += ["--limit", str(images), "--val", "0", "--test", "0", "--out", str(out)]
    rows = json_lines(*line, "--overwrite", "--json")
    return float(statistics.median(row["images_per_s"] for row in rows if "epoch" in row))


def peer(
    filters: list[int], widths: list[int], layout: Any, bf16: bool, compiles: bool
) -> Callable[[int], float]:
    """Gives a function that takes some steps, and returns their images a second."""
    twin: Any = ConvnetTwin(filters, widths, 10)
    twin.to(memory_format=layout)
    network = torch.compile(twin) if compiles else twin
    optimiser = torch.optim.SGD(twin.parameters(), 1e-3, momentum=0.9, fused=True)
    pixels: Any = torch.randn(32 * BATCH, 3, 32, 32).contiguous(memory_format=layout)
    batches = list(zip(pixels.split(BATCH), torch.randint(10, (32, BATCH)), strict=True))

    def run(steps: int) -> float:
        start = time.perf_counter()
        for images, labels in itertools.islice(itertools.cycle(batches), steps):
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                loss: Any = torch.nn.functional.cross_entropy(network(images), labels)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
        return steps * BATCH / (time.perf_counter() - start)

    run(5)
    return run


def fastest_peer(
    filters: list[int], widths: list[int], bf16: bool, compiles: bool
) -> Callable[[int], float]:
    layouts = [torch.contiguous_format] + ([torch.channels_last] if filters else [])
    ways = itertools.product(layouts, [bf16], {False, compiles})
    return max((peer(filters, widths, *way) for way in ways), key=lambda run: run(20))


def time_redraw(command: str, weights: Path, out: Path) -> float:
    start = time.perf_counter()
    subprocess.run([command, "hcore", weights, "--out", out], capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--data", type=Path, help="default: noise")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--compile", action="store_true", help="let PyTorch try torch.compile")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        data = options.data or write_noise(scratch / "noise")
        columns = ["Network", "Pith", *PRECISIONS, "Ratio", "Target", "Redraw, s"]
        print_heading(f"Training at batch {BATCH}, in images a second", *columns)
        for arch, filters, widths, images, target in NETWORKS:
            runs = [
                fastest_peer(filters, widths, bf16, options.compile) for bf16 in PRECISIONS.values()
            ]
            ours, theirs = [], []
            for _ in range(options.rounds):
                ours.append(time_pith(options.pith, data, arch, images, scratch / "run"))
                theirs.append([run(images // BATCH) for run in runs])
            rates = [statistics.median(rounds) for rounds in [ours, *zip(*theirs, strict=True)]]
            redraw = time_redraw(options.pith, scratch / "run/model.safetensors", scratch / "new")
            speeds = [*(f"{rate:,.0f}" for rate in rates), f"{rates[0] / max(rates[1:]):.2f}"]
            print_row([arch, *speeds, target, f"{redraw:.3f}"])


if __name__ == "__main__":
    main()
