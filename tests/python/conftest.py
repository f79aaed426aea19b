"""The Python package, as `make test-python` lays it out. These need numpy and networkx alone."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pith

COMMAND = Path(pith.__file__).parent / "bin/pith"
CLASSES = ["blue", "green", "red"]


def command(*arguments):
    line = [COMMAND, *map(str, arguments), "--json"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(row) for row in done.stdout.splitlines()]


def save(path, pixels):
    """As PGM or PPM, of 8 or 16 bits."""
    height, width = pixels.shape[:2]
    header = f"P{5 if pixels.ndim == 2 else 6} {width} {height} {np.iinfo(pixels.dtype).max}\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes())
    return path


@pytest.fixture(scope="session")
def pixels():
    """Eight images of each class in turn: noise, and more of it in the class's colour."""
    images = np.random.default_rng(0).integers(0, 128, (24, 20, 28, 3), np.uint8)
    for index, image in enumerate(images):
        image[..., 2 - index // 8] += 120
    return images


@pytest.fixture(scope="session")
def data(tmp_path_factory, pixels):
    root = tmp_path_factory.mktemp("data")
    for index, image in enumerate(pixels):
        save(root / CLASSES[index // 8] / f"{index % 8}.ppm", image)
    return root


@pytest.fixture(scope="session")
def small(tmp_path_factory, data):
    out = tmp_path_factory.mktemp("small") / "run"
    return pith.train(data, out, arch="mlp:16", size=8, epochs=10, batch=4, progress=False)


@pytest.fixture(scope="session")
def vit(tmp_path_factory, data):
    out = tmp_path_factory.mktemp("vit") / "run"
    pith.train(data, out, arch="vit-t16", size=(32, 48), graph="dense", epochs=1, limit=9)
    return out
