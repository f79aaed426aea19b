"""With a mask: the loss, every gradient and ten steps of AdamW, against a PyTorch twin."""

import subprocess

import numpy as np
import pytest
import torch
from conftest import BUILD, run_pith
from pytorch_recipe import parameter_groups
from safetensors.torch import load_file, save_file
from twin import Twin

RATE, SIZE = 2e-5, 112
LAYER_DECAY, WEIGHT_DECAY = 0.9, 0.05  # as in take_steps.c
VIT_S, DINOV2 = "timm/vit_small_patch16_224.augreg_in21k_ft_in1k", "facebook/dinov2-small"


def relative(ours, theirs):
    return ((ours - theirs.flatten()).norm() / theirs.norm()).item()


@pytest.mark.parametrize(
    ("checkpoint", "mask", "assign", "dense_blocks"),
    [
        (VIT_S, "exclude", "shared", 0),
        (VIT_S, "multiply", "shared", 0),
        (VIT_S, "exclude", "gradient", 0),
        (VIT_S, "exclude", "attention", 3),
        (DINOV2, "exclude", "attention", 3),
    ],
)
def test_steps(checkpoint, mask, assign, dense_blocks, data, images, tmp_path):
    # Rounding soon swaps two patches in a ranking by gradient. From there PyTorch in fp32 parts
    # from PyTorch in fp64 as far as Pith does, so that mode is followed for two steps.
    steps = 2 if assign == "gradient" else 10
    run, batch, out = tmp_path / "run", tmp_path / "batch.safetensors", tmp_path / "out.safetensors"
    wiring = [
        "--graph",
        "30,10",
        "--mask",
        mask,
        "--assign",
        assign,
        "--dense-blocks",
        dense_blocks,
    ]
    run_pith(
        "train",
        data,
        "--from",
        checkpoint,
        "--size",
        SIZE,
        "--head-only",
        "--val",
        0,
        "--out",
        run,
        *wiring,
    )
    pixels = torch.tensor(np.array([image.resize((SIZE, SIZE)) for image in images[:5]])).float()
    labels = torch.tensor([1, 0, 0, 1, 1])
    save_file({"pixels": pixels, "labels": labels.float()}, batch)
    subprocess.run([BUILD / "tests/take_steps", run, batch, out, str(steps), str(RATE)], check=True)
    ours, twin = load_file(out), Twin(run)

    weights = dict(twin.vit.named_parameters())
    before = {name: weight.detach().clone() for name, weight in weights.items()}
    optimiser, losses = (
        torch.optim.AdamW(parameter_groups(twin.vit, RATE, LAYER_DECAY, WEIGHT_DECAY)),
        [],
    )
    for step in range(steps):
        loss = torch.nn.functional.cross_entropy(twin(pixels), labels, label_smoothing=0.1)
        loss.backward()
        if step == 0:
            gradients = max(relative(ours[f"grad.{name}"], w.grad) for name, w in weights.items())
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())

    moves = relative(
        torch.cat([ours[name] - before[name].flatten() for name in weights]),
        torch.cat([(weight.detach() - before[name]).flatten() for name, weight in weights.items()]),
    )
    loss_error = np.abs(ours["losses"].numpy() - losses).max()
    print(
        f"\n{checkpoint} {mask} {assign}: loss {losses[0]:.3f} to {losses[-1]:.3f}, off by "
        f"{loss_error:.1e}; worst gradient {gradients:.1e}; the weights' movement {moves:.1e}"
    )
    assert losses[-1] < losses[0]
    assert loss_error < 1e-3 and gradients < 1e-3 and moves < 1e-2
