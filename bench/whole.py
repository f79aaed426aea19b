"""The tables of whole processes: start-up, peak memory, and folders of photos.

A child's peak memory starts at its parent's, so this module imports no peer.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image, ImageChops
from timing import BENCH, CACHE, VIT_S, Job, checkpoint, print_heading, print_row, run_pith

SMALL_PHOTO, LARGE_PHOTO = (500, 375), (4000, 3000)
PHOTOS = 64
PYTORCH_STEP = (
    "import peers, timing; peers.peer_step(timing.Job('', 'train', 32), 'cpu', {}, None)()"
)


def draw_photo(size: tuple[int, int], path: Path) -> None:
    """Colours that vary slowly, under noise that makes the file as large as a camera's."""
    colours = Image.frombytes("RGB", (40, 30), random.Random(0).randbytes(3 * 40 * 30))
    grain = Image.effect_noise(size, 8).convert("RGB")
    ImageChops.add(colours.resize(size), grain, offset=-128).save(path, quality=90)


def photo_folder(size: tuple[int, int]) -> Path:
    folder = CACHE / "photos-{}x{}".format(*size)
    if not (folder / f"{PHOTOS}.jpg").exists():
        folder.mkdir(parents=True, exist_ok=True)
        draw_photo(size, folder / "1.jpg")
        for number in range(2, PHOTOS + 1):
            (folder / f"{number}.jpg").write_bytes((folder / "1.jpg").read_bytes())
    return folder


def run_process(*line: str | Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    child = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=BENCH)
    complaints = child.stderr.read().decode() if child.stderr else ""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{line}: {complaints}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def usual_run(runs: int, *line: str | Path) -> tuple[float, float]:
    """The median time and the most memory, once the files are in the page cache."""
    seconds, memory = zip(*[run_process(*line) for _ in range(1 + runs)][1:], strict=True)
    return statistics.median(seconds), max(memory)


def precision_options(args: argparse.Namespace) -> list[str]:
    return ["--precision", args.precision] if args.precision else []


def footprint_table(args: argparse.Namespace) -> None:
    files = checkpoint(VIT_S), photo_folder(SMALL_PHOTO) / "1.jpg"
    options = precision_options(args)
    ours = usual_run(10 * args.rounds, args.pith, "predict", *files, *options)
    theirs = usual_run(args.rounds, sys.executable, "one_answer.py", *files)
    print_heading("Start-up and memory", "", "Pith", "PyTorch", "Target")
    print_row(["From start to one answer", f"{ours[0]:.3f} s", f"{theirs[0]:.2f} s", "0.15 s"])
    print_row(["Its peak memory", f"{ours[1]:.0f} MB", f"{theirs[1]:.0f} MB", "150 MB"])
    for batch in (32, 256):
        result = run_pith(args.pith, Job("", "train", batch), 1, *options)
        step = PYTORCH_STEP.format(result["precision"] == "bf16")
        peer = f"{run_process(sys.executable, '-c', step)[1]:,.0f} MB" if batch == 32 else ""
        name = f"Peak memory in training, batch {batch}"
        print_row([name, f"{result['peak_memory_mb']:.0f} MB", peer, "600 MB"])


def photos_table(args: argparse.Namespace) -> None:
    model, options = checkpoint(VIT_S), precision_options(args)
    folders = {"{} × {} px".format(*s): photo_folder(s) for s in (SMALL_PHOTO, LARGE_PHOTO)}
    folders |= {args.photos.name: args.photos.resolve()} if args.photos else {}
    columns = ["MB a file", "`predict`", "`bench infer`", "Share", "ms more an image"]
    print_heading("Folders of JPEGs, with start-up", "Images a second", *columns)
    for name, folder in folders.items():
        sizes = [f.stat().st_size for f in folder.rglob("*") if f.suffix.lower().startswith(".jp")]
        rounds = [
            (
                len(sizes) / run_process(args.pith, "predict", model, folder, *options)[0],
                run_pith(args.pith, Job("", "infer", 32), 2, *options)["images_per_s"],
            )
            for _ in range(args.rounds)
        ]
        real, bench = (statistics.median(column) for column in zip(*rounds, strict=True))
        rates = [f"{real:.1f}", f"{bench:.1f}", f"{real / bench:.0%}"]
        extra = f"{1e3 / real - 1e3 / bench:.1f}"
        print_row([name, f"{statistics.mean(sizes) / 1e6:.2f}", *rates, extra])
