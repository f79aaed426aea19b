"""From an image file to logits, against each checkpoint's own library."""

import numpy as np
import pytest
import timm
import torch
import transformers
from conftest import pith_features, pith_logits, run_pith
from twin import Twin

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
    name = "facebook/dinov2-small"
    features = transformers.AutoModel.from_pretrained(name)(processed(name, images)).pooler_output
    check(name, pith_features(name, files), features)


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


def test_a_timm_head_that_pools(data, files, images, tmp_path):
    """As it is, fine-tuned and back in timm, and folded."""
    name, start, run = (
        "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k",
        tmp_path / "a",
        tmp_path / "b",
    )
    model = timm.create_model(f"hf-hub:{name}", pretrained=True)
    model.global_pool, model.fc_norm, model.norm = "avg", model.norm, model.fc_norm
    timm.models.save_for_hf(
        model, start, model_args={"global_pool": "avg"}, safe_serialization=True
    )
    check("timm's avg", pith_logits(start, files), timm_logits(model, images))

    train = ["train", data, "--from", start, "--epochs", 1, "--val", 0, "--out", run, "--overwrite"]
    run_pith(*train, "--graph", "dense")
    model = timm.create_model(f"local-dir:{run}", pretrained=True)
    check("timm's avg, fine-tuned", pith_logits(run, files), timm_logits(model, images))

    run_pith(*train, "--speedup", 2)
    pixels = torch.tensor(np.array([image.resize((224, 224)) for image in images])).float()
    check("timm's avg, folded", pith_logits(run, files), Twin(run)(pixels))


@torch.no_grad()
def test_dinov2s_classifier(files, images, tmp_path):
    name = "facebook/dinov2-small"
    model = transformers.AutoModelForImageClassification.from_pretrained(name, num_labels=5)
    model.save_pretrained(tmp_path)
    transformers.AutoImageProcessor.from_pretrained(name, backend="pil").save_pretrained(tmp_path)
    check("its classifier", pith_logits(tmp_path, files), model(processed(name, images)).logits)
