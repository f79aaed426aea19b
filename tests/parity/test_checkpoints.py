"""From an image file to logits, against each checkpoint's own library."""

import subprocess

import numpy as np
import pytest
import timm
import torch
import transformers
from conftest import BUILD, pith_logits, run_pith

TOLERANCE = 1e-3


def check(name, ours, theirs):
    difference = np.abs(ours - theirs.detach().numpy()).max()
    print(f"\n{name}: largest difference {difference:.1e} over {len(ours)} images")
    assert difference < TOLERANCE


def timm_logits(model, images):
    config = timm.data.resolve_model_data_config(model)
    config["input_size"] = (3, *model.patch_embed.img_size)
    transform = timm.data.create_transform(**config)
    with torch.no_grad():
        return torch.cat([model.eval()(transform(image)[None]) for image in images])


def processed(name, images):
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    return processor(images, return_tensors="pt").pixel_values


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("timm/vit_small_patch16_224.augreg_in21k_ft_in1k", 224),
        ("timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k", 160),
        ("timm/deit_small_patch16_224.fb_in1k", 224),
    ],
)
def test_timm(name, size, files, images):
    model = timm.create_model(f"hf-hub:{name}", pretrained=True, img_size=size)
    check(f"{name} at {size}", pith_logits(name, files, "--size", size), timm_logits(model, images))


@torch.no_grad()
def test_transformers_vit(files, images):
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    check(name, pith_logits(name, files), model(processed(name, images)).logits)


@torch.no_grad()
def test_dinov2_features(files, images):
    """Through the C API, since the command prints no features."""
    name = "facebook/dinov2-small"
    features = transformers.AutoModel.from_pretrained(name)(processed(name, images)).pooler_output
    done = subprocess.run(
        [BUILD / "tests/print_features", name, *files], capture_output=True, check=True
    )
    check(name, np.loadtxt(done.stdout.decode().splitlines()), features)


def test_timm_loads_a_dense_run(data, files, images, tmp_path):
    run_pith(
        "train",
        data,
        "--graph",
        "dense",
        "--size",
        96,
        "--epochs",
        1,
        "--val",
        0,
        "--out",
        tmp_path,
    )
    model = timm.create_model(f"local-dir:{tmp_path}", pretrained=True)
    check("a dense run in timm", pith_logits(tmp_path, files), timm_logits(model, images))
