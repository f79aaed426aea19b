#!/usr/bin/env python3
"""`pith explain` beside the grad-cam package, from image files to pictures of the same size.

    bench/explain.py FOLDER

Both run timm's ViT-S/16 in fp32, and take turns. Pith's time is its whole process. The package's
leaves out starting Python and loading the model, and is that of its fastest batch size.
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from PIL import Image
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.image import show_cam_on_image
from timing import argument_parser

MODEL = "timm/vit_small_patch16_224.augreg_in21k_ft_in1k"
PANEL_SIDE = 448


def as_grid(tokens: torch.Tensor) -> torch.Tensor:
    return tokens[:, 1:].unflatten(1, (14, 14)).permute(0, 3, 1, 2)


def grad_cam(frozen: bool) -> Any:
    """As its guide has it or, with all other weights frozen, without most of the backward pass."""
    vit = timm.create_model(f"hf-hub:{MODEL}", pretrained=True).eval().requires_grad_(not frozen)
    return GradCAM(vit, [vit.blocks[-1].norm1.requires_grad_()], reshape_transform=as_grid)


def run_grad_cam(cam: Any, files: list[Path], batch: int, out: Path) -> None:
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(cam.model))
    for at in range(0, len(files), batch):
        images = [Image.open(file).convert("RGB") for file in files[at : at + batch]]
        maps = cam(torch.stack([transform(image) for image in images]), targets=None)
        for index, (image, heat) in enumerate(zip(images, maps, strict=True)):
            size = [round(side * PANEL_SIDE / max(image.size)) for side in image.size]
            panel = cv2.resize(np.array(image), size)[..., ::-1]
            overlay = show_cam_on_image(np.float32(panel) / 255, cv2.resize(heat, size))
            cv2.imwrite(str(out / f"{at + index}.png"), np.hstack([panel, overlay]))


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=48)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    files = sorted(args.folder.rglob("*.jpg"))[: args.images]

    with tempfile.TemporaryDirectory() as out:
        peer, frozen = (partial(run_grad_cam, grad_cam(f), out=Path(out)) for f in (False, True))
        peer(files[:1], 1)
        batch = min((1, 4, 8), key=lambda batch: seconds_of(partial(peer, files[:8], batch)))
        command = [args.pith, "explain", MODEL, *files, "--out", out, "--precision", "fp32"]
        pith = partial(subprocess.run, check=True, capture_output=True)
        runners: dict[str, Callable[[], object]] = {
            f"grad-cam, batch {batch}": partial(peer, files, batch),
            "grad-cam, frozen": partial(frozen, files, batch),
            "Pith, dense": partial(pith, command),
            "Pith, folded": partial(pith, [*command, "--speedup", "2"]),
        }
        rounds = [[seconds_of(work) for work in runners.values()] for _ in range(args.rounds)]

    print("| | Images a second | Times as fast (least to most) |\n|---|--:|--:|")
    for index, name in enumerate(runners):
        rate = len(files) / statistics.median(times[index] for times in rounds)
        ratios = [times[0] / times[index] for times in rounds]
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {name} | {rate:.1f} | {spread} |")


if __name__ == "__main__":
    main()
