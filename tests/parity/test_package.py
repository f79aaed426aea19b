"""The Python package beside PyTorch, Pillow and scipy."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import scipy.sparse
import torch
from conftest import BUILD
from PIL import Image
from torch import nn

import pith


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    return pith.train(data, tmp_path_factory.mktemp("package") / "run", arch="lenet", epochs=1).out


def network():
    torch.manual_seed(0)
    return nn.ModuleDict(
        {
            "conv": nn.Conv2d(3, 6, 5).to(memory_format=torch.channels_last),
            "norm": nn.BatchNorm2d(6),
            "attention": nn.MultiheadAttention(8, 2),
            "fc": nn.Linear(30, 10, dtype=torch.bfloat16),
        }
    )


def test_a_module_is_redrawn_in_place_as_its_file_is(tmp_path):
    module = network()
    tensors = {name: tensor.contiguous() for name, tensor in module.state_dict().items()}
    safetensors.torch.save_file(tensors, tmp_path / "in")
    line = [BUILD / "pith", "hcore", tmp_path / "in", "--out", tmp_path / "out", "--seed", "7"]
    subprocess.run(line, check=True, capture_output=True)
    place = module["fc"].weight.data_ptr()
    assert len(pith.hcore_init(module, seed=7)) == 4
    assert module["fc"].weight.data_ptr() == place
    torch.testing.assert_close(
        dict(module.state_dict()), safetensors.torch.load_file(tmp_path / "out"), rtol=0, atol=0
    )


def test_what_is_frozen_tied_or_transposed_stays():
    module = nn.Sequential(
        nn.Embedding(9, 4),
        nn.Linear(4, 9),
        nn.Linear(4, 4).requires_grad_(False),
        nn.ConvTranspose2d(2, 2, 3),
        nn.utils.parametrizations.weight_norm(nn.Linear(4, 4)),
        nn.Conv1d(2, 4, 3),
        nn.Conv2d(3, 4, 2, stride=2),
    )
    module[1].weight = module[0].weight
    kept = copy.deepcopy(module[:5].state_dict())
    redrawn = [(layer.name, layer.is_convolution) for layer in pith.hcore_init(module)]
    assert redrawn == [("5.weight", True), ("6.weight", False)]
    torch.testing.assert_close(module[:5].state_dict(), kept, rtol=0, atol=0)


def test_a_failure_leaves_the_module_as_it_was():
    module = network()
    module["fc"].weight.data[0, 0] = torch.nan
    before = module["conv"].weight.clone()
    with pytest.raises(pith.InputError, match="fc.weight"):
        pith.hcore_init(module)
    assert torch.equal(module["conv"].weight, before)


def test_tensors_and_pillows_images_are_seen_as_their_files_are(folder, images, tmp_path):
    model, photo = pith.Model(folder), images[0]
    turned = Image.Exif()
    turned[0x0112] = 6
    photo.save(tmp_path / "turned.png", exif=turned)
    photo.convert("P").save(tmp_path / "palette.png", transparency=3)
    photo.convert("CMYK").save(tmp_path / "inks.tiff")
    photo.convert("1").save(tmp_path / "bits.png")
    Image.fromarray(np.asarray(photo)[..., 0] * np.uint16(4)).save(tmp_path / "deep.png")
    for file in tmp_path.iterdir():
        assert np.array_equal(model(Image.open(file)), model(file)), file.name
    tensor = torch.from_numpy(np.array(photo)).permute(2, 0, 1)
    for same in (tensor, tensor[None], [tensor]):
        assert np.array_equal(model(same), model(photo))
    with pytest.raises(pith.InputError, match="normalises"):
        model(tensor / 255)


def test_a_sparse_matrix_is_its_dense_one():
    matrix = scipy.sparse.random_array((30, 30), density=0.2, rng=0)
    assert np.array_equal(pith.Graph(matrix).to_numpy(), pith.Graph(matrix.toarray()).to_numpy())


@pytest.mark.parametrize("imports", ["torch, pith", "pith, torch"])
def test_torch_is_undisturbed_whichever_comes_first(folder, imports):
    script = f"""
import {imports}
torch.set_num_threads(3)
pith.Model({str(folder)!r}, threads=2)(torch.zeros(40, 3, 8, 8, dtype=torch.uint8))
assert torch.get_num_threads() == 3
assert (torch.ones(300, 300) @ torch.ones(300, 300)).mean() == 300
assert torch.tensor(1e-40) * 1 > 0  # no flushing to zero was left on
"""
    environment = os.environ | {"PYTHONPATH": str(Path(pith.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
