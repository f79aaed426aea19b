"""With a mask or folded: the loss, every gradient and ten steps of AdamW, against PyTorch."""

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
    ("checkpoint", "wiring", "steps"),
    [
        (VIT_S, "--graph 30,10 --assign shared --dense-blocks 0", 10),
        (VIT_S, "--graph 30,10 --assign shared --dense-blocks 0 --mask multiply", 10),
        (VIT_S, "--graph 30,10 --assign attention --dense-blocks 3", 10),
        (DINOV2, "--graph 30,10 --assign attention --dense-blocks 3", 10),
        (VIT_S, "--speedup 2", 10),
        # Rounding soon swaps two patches in a ranking by gradient. From there PyTorch in fp32
        # parts from PyTorch in fp64 as far as Pith does.
        (VIT_S, "--graph 30,10 --assign gradient --dense-blocks 0", 2),
    ],
)
def test_steps(checkpoint, wiring, steps, data, images, tmp_path):
    run, batch, out = tmp_path / "run", tmp_path / "batch.safetensors", tmp_path / "out.safetensors"
    options = f"--from {checkpoint} --size {SIZE} --head-only --val 0 {wiring}"
    run_pith("train", data, "--out", run, *options.split())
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
        f"\n{checkpoint} {wiring}: loss {losses[0]:.3f} to {losses[-1]:.3f}, off by "
        f"{loss_error:.1e}; worst gradient {gradients:.1e}; the weights' movement {moves:.1e}"
    )
    assert losses[-1] < losses[0]
    assert loss_error < 1e-3 and gradients < 1e-3 and moves < 1e-2
