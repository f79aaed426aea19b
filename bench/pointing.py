#!/usr/bin/env python3
"""How often the first patch touches the lesion: Pith's ranking beside the usual ones, in PyTorch.

    bench/pointing.py DENSE_RUN MASKS [--device cuda]

DENSE_RUN is from `pith train --cv K --graph dense`, and MASKS holds CLASS/NAME.png. Each image is
explained by the fold that did not see it, for the class that the fold predicts.
"""

import csv
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from timing import argument_parser, json_lines
from torch import Tensor

SIDE, GRID = 224, 14


def was_used_to_choose(file: str) -> bool:
    """Pith's ranking and recipe were chosen on this third of BUSI."""
    return zlib.crc32(Path(file).name.encode()) % 6 < 2


def load_vit(folder: Path) -> Any:
    """A dense ViT-S/16 that Pith trained."""
    weights = load_file(folder / "model.safetensors")
    vit = timm.create_model("vit_small_patch16_224", num_classes=len(weights["head.bias"]))
    vit.load_state_dict(weights)
    return vit.eval()


def load_pixels(file: str) -> Tensor:
    image = Image.open(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    return torch.tensor(np.array(image)).permute(2, 0, 1) / 127.5 - 1


def touched_patches(mask: Path) -> Tensor:
    inside = torch.tensor(np.array(Image.open(mask).convert("L")) > 127).float()
    rows, columns = (((torch.arange(n) + 0.5) * GRID / n).long() for n in inside.shape)
    return torch.bincount((rows[:, None] * GRID + columns)[inside > 0], minlength=GRID**2) > 0


def usual_rankings(vit: Any, pixels: Tensor) -> dict[str, Tensor]:
    kept: list[Tensor] = []
    layers = [vit.patch_embed, vit.blocks[-1].norm1, *(b.attn.attn_drop for b in vit.blocks)]
    for block in vit.blocks:
        block.attn.fused_attn = False
    hooks = [layer.register_forward_hook(lambda *call: kept.append(call[2])) for layer in layers]
    logits = vit(pixels)
    for hook in hooks:
        hook.remove()
    embedded, normed, attentions = kept[0], kept[-2], [*kept[1:-2], kept[-1]]
    at_embedded, at_normed = torch.autograd.grad(logits.amax(1).sum(), [embedded, normed])
    rollout = identity = torch.eye(GRID**2 + 1, device=pixels.device)
    for attention in attentions:
        rollout = (attention.detach().mean(1) + identity) / 2 @ rollout
    return {
        "Eq. 4": at_embedded.abs().mean(-1),
        "Grad-CAM": (normed.detach() * at_normed[:, 1:].mean(1, keepdim=True))[:, 1:].sum(-1),
        "Attention rollout": rollout[:, 0, 1:],
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--others", nargs="*", type=Path, default=[], help="more of Pith's runs")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    truth: dict[str, Tensor] = {}
    files_of: dict[str, list[str]] = defaultdict(list)
    with open(args.run / "predictions.csv", newline="") as table:
        for row in csv.DictReader(table):
            mask = args.masks / row["label"] / f"{Path(row['file']).stem}.png"
            if mask.is_file():
                truth[row["file"]] = touched_patches(mask)
                files_of[row["fold"]].append(row["file"])

    first_patches: dict[str, dict[str, int]] = defaultdict(dict)
    for run in [args.run, *args.others]:
        command = [args.pith, "explain", run, *truth, "--out", run / "explained", "--json"]
        answers = json_lines(*command, "--device", args.device)
        first_patches[f"Pith, {run.name}"] = {each["file"]: each["core"][0] for each in answers}
    for fold, files in files_of.items():
        vit = load_vit(args.run / "folds" / fold).to(args.device)
        for some in (files[at : at + 16] for at in range(0, len(files), 16)):
            pixels = torch.stack([load_pixels(file) for file in some]).to(args.device)
            for name, scores in usual_rankings(vit, pixels).items():
                first_patches[name] |= zip(some, scores.argmax(1).tolist(), strict=True)

    sets = [list(truth), [file for file in truth if not was_used_to_choose(file)]]
    print(
        f"| Ranking | All {len(sets[0])} | The {len(sets[1])} that chose nothing |\n|---|--:|--:|"
    )
    for name, first in first_patches.items():
        shares = [np.mean([bool(truth[file][first[file]]) for file in files]) for files in sets]
        print(f"| {name} | {100 * shares[0]:.1f} | {100 * shares[1]:.1f} |")


if __name__ == "__main__":
    main()
