"""Pith against PyTorch, timm and transformers. `make parity` runs these; they need the hub.

They use generated photos, or the images below the folder PARITY_IMAGES.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pith

BUILD = Path(__file__).parents[2] / "build"


def run_pith(*arguments):
    command = [BUILD / "pith", *map(str, arguments), "--precision", "fp32", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def pith_logits(model, files, *options):
    return np.array(
        [row["logits"] for row in run_pith("predict", model, *files, "--logits", *options)]
    )


def pith_features(model, files):
    """Through the package, since the command prints no features."""
    return pith.Model(model, precision="fp32").features(map(pith.read_image, files))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Two classes of JPEGs, in many shapes, with detail at every scale."""
    root, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for index in range(8):
        size = tuple(random.integers(150, 600, 2).tolist())
        layers = [
            Image.fromarray(random.integers(0, 256, (side, side, 3), np.uint8)).resize(size)
            for side in (3, 12, 80)
        ]
        folder = root / "ab"[index % 2]
        folder.mkdir(exist_ok=True)
        Image.fromarray(np.mean(layers, axis=0).astype(np.uint8)).save(folder / f"{index}.jpg")
    return root


@pytest.fixture(scope="session")
def files(data):
    folder = Path(os.environ.get("PARITY_IMAGES", data))
    return sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png")
    )


@pytest.fixture(scope="session")
def images(files):
    return [Image.open(file).convert("RGB") for file in files]
