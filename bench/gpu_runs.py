#!/usr/bin/env python3
"""Real runs of `pith train` on a GPU: its losses beside the CPU's, and its speed on JPEG files.

    bench/gpu_runs.py build/pith photos/

The folder holds class folders of images. Needs Pillow. Fails if the losses part from the CPU's.
"""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image
from timing import Job, json_lines, print_heading, print_row, run_pith

LOSS_TOLERANCES = {"fp32": 0.01, "bf16": 0.05}  # as shares of the CPU's loss
PHOTO_SIZE, CLASSES = (500, 375), 100  # ImageNet's commonest size
BATCH = 256
MODELS = {"Dense": ["--graph", "dense"], "Folded": ["--speedup", "2"]}


def train(pith: str, data: Path, *options: str) -> list[dict[str, Any]]:
    """The lines of the epochs."""
    with tempfile.TemporaryDirectory() as out:
        line = [pith, "train", str(data), "--out", out, "--val", "0", "--test", "0", "--json"]
        return json_lines(*line, *options)[:-1]


def follows_the_cpu(args: argparse.Namespace, name: str) -> bool:
    options = ["--limit", "128", "--epochs", "4", *MODELS[name]]
    options += ["--from", args.checkpoint] if args.checkpoint else []

    def losses(device: str, precision: str) -> list[float]:
        epochs = train(args.pith, args.data, *options, "--device", device, "--precision", precision)
        curve = [epoch["loss"] for epoch in epochs]
        print_row([f"{name}, {device}, {precision}", *(f"{loss:.4f}" for loss in curve)])
        return curve

    expected = losses("cpu", "fp32")
    curves = {precision: losses("cuda", precision) for precision in LOSS_TOLERANCES}
    return all(
        abs(loss - wanted) <= LOSS_TOLERANCES[precision] * wanted
        for precision, curve in curves.items()
        for loss, wanted in zip(curve, expected, strict=True)
    )


def save_photos(source: Path, folder: Path, indices: range) -> None:
    """Another crop each time, since Pith would drop copies."""
    width, height = PHOTO_SIZE
    image = Image.open(source).convert("RGB").resize((width + len(indices), height))
    for left, index in enumerate(indices):
        path = folder / str(indices.start % CLASSES) / f"{index}.jpg"
        path.parent.mkdir(exist_ok=True)
        image.crop((left, 0, left + width, height)).save(path, quality=90)


def fill_folder(args: argparse.Namespace, folder: Path) -> None:
    sources = sorted(path for path in args.data.rglob("*") if path.suffix in (".jpg", ".png"))
    shares = [(path, folder, range(i, args.photos, len(sources))) for i, path in enumerate(sources)]
    with multiprocessing.Pool() as pool:
        pool.starmap(save_photos, shares[: args.photos])


def time_a_folder(args: argparse.Namespace, folder: Path) -> None:
    title = f"{args.photos:,} JPEGs of {PHOTO_SIZE[0]} × {PHOTO_SIZE[1]}, batch {BATCH}"
    print_heading(title, "Images a second", "`pith train`", "`pith bench train`", "Ratio")
    for name, model in MODELS.items():
        options = ["--device", "cuda", *model]
        recipe = ["--arch", "vit-s16", "--batch", str(BATCH), "--epochs", "3"]
        real = train(args.pith, folder, *recipe, *options)[-1]["images_per_s"]
        ideal = run_pith(args.pith, Job(name, "train", BATCH), 50, *options)["images_per_s"]
        print_row([name, f"{real:,.0f}", f"{ideal:,.0f}", f"{real / ideal:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pith", help="the path of the command")
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="checkpoint", help="for the losses, in place of the default")
    parser.add_argument("--photos", type=int, default=40 * BATCH)
    args = parser.parse_args()
    print_heading("Mean training loss", "Epoch", "1", "2", "3", "4")
    verdicts = [follows_the_cpu(args, name) for name in MODELS]
    with tempfile.TemporaryDirectory() as folder:
        fill_folder(args, Path(folder))
        time_a_folder(args, Path(folder))
    if not all(verdicts):
        sys.exit("The GPU's losses do not follow the CPU's.")


if __name__ == "__main__":
    main()
