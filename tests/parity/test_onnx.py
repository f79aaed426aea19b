"""`pith export` in ONNX Runtime and OpenVINO, against `pith predict` and Pillow."""

import json
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import pith_features, pith_logits, run_pith
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file, save_file

sys.modules["openvino_telemetry"] = None  # or OpenVINO reports its use to its makers
import openvino  # noqa: E402

TOLERANCE = 1e-3
TINY = "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
DINOV2 = "facebook/dinov2-small"


def export(model, folder, *options):
    run_pith("export", model, "--onnx", folder / "model.onnx", *options)
    graph = onnx.load(folder / "model.onnx")
    onnx.checker.check_model(graph, full_check=True)
    return graph


def runtimes(graph):
    file = graph.SerializeToString()
    session, core = onnxruntime.InferenceSession(file), openvino.Core()
    compiled = core.compile_model(core.read_model(file), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return {
        "ONNX Runtime": lambda given: session.run(None, {graph.graph.input[0].name: given})[-1],
        "OpenVINO": lambda given: compiled(given)[len(graph.graph.output) - 1],
    }


def metadata(graph):
    return {entry.key: json.loads(entry.value) for entry in graph.metadata_props}


def squashed(images, meta):
    size, resample = (meta["width"], meta["height"]), Image.Resampling[meta["filter"].upper()]
    return np.array([image.resize(size, resample) for image in images])


def normalised(levels, meta):
    return ((levels / 255 - meta["mean"]) / meta["std"]).transpose(0, 3, 1, 2).astype(np.float32)


def check(name, graph, batches, expected):
    for runtime, run in runtimes(graph).items():
        difference = np.abs(np.concatenate([run(batch) for batch in batches]) - expected).max()
        print(f"\n{name} in {runtime}: largest difference {difference:.1e}", end="")
        assert difference < TOLERANCE


def check_pixels(name, model, folder, files, images, *options):
    """For a model that squashes, in batches of one and of the rest."""
    graph = export(model, folder, *options)
    pixels = normalised(squashed(images, metadata(graph)), metadata(graph))
    check(name, graph, [pixels[:1], pixels[1:]], pith_logits(model, files, *options))
    return graph


def edit_json(path, change):
    config = json.loads(path.read_text())
    change(config)
    config.pop("stamp", None)
    path.write_text(json.dumps(config))


def copy_from_hub(name, folder, *files):
    for file in ("config.json", "model.safetensors", *files):
        shutil.copyfile(hf_hub_download(name, file), folder / file)
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """With its 1,000 classes, and without its centre crop."""
    folder = tmp_path_factory.mktemp("tiny")
    copy_from_hub(TINY, folder)
    edit_json(
        folder / "config.json", lambda c: c["pretrained_cfg"].update(crop_mode="squash", crop_pct=1)
    )
    return folder


@pytest.mark.parametrize(
    "options",
    [
        "--size 96x64",
        "--size 96 --graph 12,4 --assign attention --mask exclude",
        "--size 96 --graph 12,4 --assign attention --mask multiply",
        "--size 128x96 --speedup 2",
        "--size 96 --schedule 0:0+30,3:10+1,10:0+1",
        "--size 96 --speedup 1.5 --graph 8,3 --mask multiply",
    ],
)
def test_wirings(options, tiny, files, images, tmp_path):
    check_pixels(options, tiny, tmp_path, files, images, *options.split())


@pytest.mark.parametrize(
    "options",
    [
        f"--from {TINY} --size 96",
        f"--from {TINY} --size 96 --graph 12,4 --assign shared --dense-blocks 0",
        "--arch lenet --size 37x30",
        "--arch lenet-mnist",
        "--arch mlp",
    ],
)
def test_trained_models_and_their_probabilities(options, data, files, images, tmp_path):
    run = tmp_path / "run"
    run_pith("train", data, *options.split(), "--epochs", 2, "--val", 0.25, "--out", run)
    graph = check_pixels(options, run, tmp_path, files, images)
    meta = metadata(graph)
    logits = runtimes(graph)["ONNX Runtime"](normalised(squashed(images, meta), meta))
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    for own, answer in zip(probabilities, run_pith("predict", run, *files), strict=True):
        assert abs(own[meta["classes"].index(answer["label"])] - answer["probability"]) < 1e-4


def test_a_head_that_pools(tiny, files, images, tmp_path):
    weights = load_file(tiny / "model.safetensors")
    renamed = {("fc_" if k.startswith("norm.") else "") + k: v for k, v in weights.items()}
    save_file(renamed, tmp_path / "model.safetensors")
    shutil.copy(tiny / "config.json", tmp_path)
    edit_json(
        tmp_path / "config.json",
        lambda c: c.update(global_pool="avg", model_args={"global_pool": "avg"}),
    )
    for speedup in (1, 2):
        options = ["--size", 96, "--speedup", speedup]
        check_pixels(f"pooled at {speedup}", tmp_path, tmp_path, files, images, *options)


def test_exact_ties(tiny, tmp_path):
    """Without positions, the patches of a flat ground are equal, and so are their scores."""
    weights = load_file(tiny / "model.safetensors")
    save_file(weights | {"pos_embed": 0 * weights["pos_embed"]}, tmp_path / "model.safetensors")
    shutil.copy(tiny / "config.json", tmp_path)
    levels = np.zeros((2, 96, 96, 3), np.uint8)
    levels[1, 32:64, 16:48] = np.random.default_rng(0).integers(0, 256, (32, 32, 3))
    images, files = [*map(Image.fromarray, levels)], [tmp_path / "0.png", tmp_path / "1.png"]
    for image, file in zip(images, files, strict=True):
        image.save(file)
    check_pixels("ties", tmp_path, tmp_path, files, images, "--size", 96, "--speedup", 2)


def check_images(name, graph, images, expected):
    """OpenVINO resizes in fp32, which leaves a few pixels off by a level."""
    for (runtime, run), tolerance in zip(runtimes(graph).items(), (TOLERANCE, 0.05), strict=True):
        answers = np.concatenate([run(np.array(image)[None]) for image in images])
        difference = np.abs(answers - expected).max()
        print(f"\n{name}, from images, in {runtime}: largest difference {difference:.1e}", end="")
        assert difference < tolerance


@pytest.mark.parametrize("size", ["64", "80x48"])
def test_timms_centre_crop(size, files, images, tmp_path):
    graph = export(TINY, tmp_path, "--size", size, "--preprocess")
    check_images(f"timm at {size}", graph, images, pith_logits(TINY, files, "--size", size))


def test_dinov2s_features(files, images, tmp_path):
    graph = export(DINOV2, tmp_path, "--preprocess")
    assert graph.graph.output[0].name == "features"
    check_images("DINOv2", graph, images[:2], pith_features(DINOV2, files[:2]))


def test_dinov2s_classifier(files, images, tmp_path):
    backbone = copy_from_hub(DINOV2, tmp_path, "preprocessor_config.json")
    head = np.random.default_rng(0).normal(0, 0.05, (2, 768)).astype(np.float32)
    weights = {f"dinov2.{name}": weight for name, weight in backbone.items()}
    weights |= {"classifier.weight": head, "classifier.bias": head[:, 0].copy()}
    save_file(weights, tmp_path / "model.safetensors")
    edit_json(
        tmp_path / "config.json", lambda c: c.update(architectures=["Dinov2ForImageClassification"])
    )
    options = ["--size", 84, "--speedup", 1.5]
    graph = export(tmp_path, tmp_path, *options, "--preprocess")
    check_images("DINOv2's classifier", graph, images, pith_logits(tmp_path, files, *options))


@pytest.mark.parametrize("resample", ["bicubic", "bilinear"])
def test_resizing_is_pillows(resample, data, images, tmp_path):
    run = tmp_path / "run"
    run_pith("train", data, "--arch", "mlp:16", "--size", "96x64", "--epochs", 1, "--out", run)
    edit_json(run / "config.json", lambda c: c["preprocessing"].update(filter=resample))
    graph = export(run, tmp_path, "--preprocess")
    resized = next(node.output[0] for node in graph.graph.node if node.op_type == "If")
    graph.graph.output.append(
        onnx.helper.make_tensor_value_info(resized, onnx.TensorProto.FLOAT, None)
    )
    sizes = [(1, 1), (64, 96), (20, 700), (2000, 40), (33, 47), (1500, 1100)]
    images = [*images, *(images[0].resize(size) for size in sizes)]
    expected = squashed(images, metadata(graph)).transpose(0, 3, 1, 2)
    for (runtime, run), most in zip(runtimes(graph).items(), (0, 1), strict=True):
        errors = np.abs(np.concatenate([run(np.array(image)[None]) for image in images]) - expected)
        print(f"\n{resample} in {runtime}: {(errors > 0).mean():.1e} of the levels differ", end="")
        assert errors.max() <= most
