"""LeNet and the MLP against PyTorch: logits, gradients, steps of SGD, and `pith hcore`."""

import json
import subprocess

import numpy as np
import pytest
import torch
from conftest import BUILD, pith_logits, run_pith
from convnet_twin import ConvnetTwin
from PIL import Image
from safetensors.torch import load_file, save_file

NETWORKS = {
    "lenet": ([6, 16], [120, 84], 3, 32),
    "lenet-mnist": ([10, 20], [50], 1, 28),
    "lenet:9,33,17": ([9, 33], [17], 3, 37),
    "mlp": ([], [512, 256], 3, 32),
}
LABELS = torch.tensor([0, 0, 0, 0, 1, 1, 1, 1])


def train(data, arch, out, *options):
    poster = ["--recipe", "poster", "--val", 0, "--size", NETWORKS[arch][3]]
    return run_pith("train", data, "--arch", arch, *poster, "--out", out, *options)


def untrained(data, arch, folder):
    """The first weights: in a folder that is without dropout, and in PyTorch."""
    train(data, arch, folder, "--epochs", 1, "--lr", 1e-30)
    config = json.loads((folder / "config.json").read_text())
    config["shape"]["dropout"] = 0
    del config["stamp"]
    (folder / "config.json").write_text(json.dumps(config))
    filters, widths, channels, side = NETWORKS[arch]
    twin = ConvnetTwin(filters, widths, 2, channels, side)
    twin.load_state_dict(load_file(folder / "model.safetensors"))
    return twin


def inputs(data, arch):
    """The files, their resized pixels, and what the twin takes."""
    channels, side = NETWORKS[arch][2:]
    files = sorted(data.rglob("*.jpg"))
    resized = [Image.open(file).resize((side, side), Image.Resampling.BICUBIC) for file in files]
    seen = np.array([image.convert("L") if channels == 1 else image for image in resized])
    planes = torch.tensor(seen).reshape(-1, side, side, channels).permute(0, 3, 1, 2)
    return files, torch.tensor(np.array(resized)).float(), planes / 127.5 - 1


@pytest.mark.parametrize("arch", NETWORKS)
def test_logits_and_gradients(arch, data, tmp_path):
    run, batch, out = tmp_path / "run", tmp_path / "batch", tmp_path / "out"
    twin = untrained(data, arch, run)
    files, pixels, planes = inputs(data, arch)
    logits = twin(planes)
    logit_error = np.abs(pith_logits(run, files) - logits.detach().numpy()).max()

    save_file({"pixels": pixels, "labels": LABELS.float()}, batch)
    subprocess.run([BUILD / "tests/take_steps", run, batch, out, "1", "1e-3"], check=True)
    torch.nn.functional.cross_entropy(logits, LABELS, label_smoothing=0.1).backward()
    ours = load_file(out)
    gradient_error = max(
        ((ours[f"grad.{name}"] - weight.grad.flatten()).norm() / weight.grad.norm()).item()
        for name, weight in twin.named_parameters()
    )
    print(f"\n{arch}: logits off by {logit_error:.1e}, the worst gradient by {gradient_error:.1e}")
    assert logit_error < 1e-4 and gradient_error < 1e-4


@pytest.mark.parametrize("arch", ["lenet", "mlp"])
def test_sgd(arch, data, tmp_path):
    twin, planes = untrained(data, arch, tmp_path / "first"), inputs(data, arch)[2]
    ours = [row["loss"] for row in train(data, arch, tmp_path / "run", "--epochs", 20)[:-1]]
    optimiser, theirs = torch.optim.SGD(twin.parameters(), 1e-3, momentum=0.9), []
    for _ in ours:
        loss = torch.nn.functional.cross_entropy(twin(planes), LABELS)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        theirs.append(loss.item())
    error = np.abs(np.array(ours) - theirs).max()
    print(f"\n{arch}: loss {theirs[0]:.3f} to {theirs[-1]:.3f}, off by {error:.1e}")
    assert theirs[-1] < theirs[0] / 2 and error < 1e-4


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_hcore_rounds_as_pytorch_does(dtype, tmp_path):
    network = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.Linear(20, 3000)
    ).to(dtype)
    results = []
    for stored in (dtype, torch.float32):
        save_file(network.to(stored).state_dict(), tmp_path / "in")
        command = [BUILD / "pith", "hcore", tmp_path / "in", "--out", tmp_path / "out"]
        subprocess.run(command, check=True, capture_output=True)
        results.append({name: t.clone() for name, t in load_file(tmp_path / "out").items()})
    for name, narrow in results[0].items():
        assert torch.equal(narrow, results[1][name].to(narrow.dtype)), name
    assert not torch.equal(results[1]["2.weight"], network[2].weight)
    network.load_state_dict(results[1])
