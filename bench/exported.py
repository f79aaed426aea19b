"""The peers that run an exported model: ONNX Runtime and OpenVINO. Exports are cached."""

import contextlib
import io
import logging
import os
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from peers import Step, create_model
from timing import CACHE, Job

# Or OpenVINO and NNCF report their use to their makers.
os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1"}

CALIBRATION_IMAGES = 4  # their number changes the accuracy, not the speed


def pixels_of(job: Job, batch: int) -> Any:
    return torch.randn(batch, 3, job.size, job.size).numpy()


def cached(job: Job, name: str, write: Callable[[Path], object]) -> Path:
    """Each export is written in a folder that gets its name once it is whole."""
    folder = CACHE / f"{job.model}-{job.size}-{job.classes}-{name}"
    if not folder.exists():
        partial = Path(f"{folder}.{os.getpid()}")
        partial.mkdir(parents=True)
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            write(partial / name)
        partial.rename(folder)
    return folder / name


def onnx_file(job: Job) -> Path:
    def export(path: Path) -> None:
        example = (torch.from_numpy(pixels_of(job, 2)),)
        model, axes = create_model(job).eval(), {"pixels": {0: "batch"}}
        torch.onnx.export(
            model, example, path, input_names=["pixels"], dynamic_axes=axes, dynamo=False
        )

    return cached(job, "fp32.onnx", export)


def onnxruntime_step(job: Job, precision: str) -> Step:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    def quantise(path: Path) -> None:
        quantize_dynamic(onnx_file(job), path, op_types_to_quantize=["MatMul"])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_free_dimension_override_by_name("batch", job.batch)
    file = cached(job, "int8.onnx", quantise) if precision == "int8" else onnx_file(job)
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    feed = {"pixels": pixels_of(job, job.batch)}
    return lambda: session.run(None, feed)


def quantise_with_nncf(job: Job, path: Path) -> None:
    import nncf
    import openvino

    nncf.set_log_level(logging.ERROR)
    images = nncf.Dataset([pixels_of(job, 1) for _ in range(CALIBRATION_IMAGES)])
    model = nncf.quantize(
        openvino.Core().read_model(onnx_file(job)),
        images,
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=CALIBRATION_IMAGES,
    )
    openvino.save_model(model, path, compress_to_fp16=False)


def openvino_model(job: Job, precision: str, batch: int, hint: str) -> Any:
    import openvino

    core, file = openvino.Core(), onnx_file(job)
    config = {"PERFORMANCE_HINT": hint, "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    if precision == "int8":  # what is left in floats gets the fastest precision
        file = cached(job, "int8.xml", lambda path: quantise_with_nncf(job, path))
    else:
        config["INFERENCE_PRECISION_HINT"] = {"fp32": "f32", "bf16": "bf16"}[precision]
    model = core.read_model(file)
    model.reshape([batch, 3, job.size, job.size])
    return core.compile_model(model, "CPU", config)


def openvino_steps(job: Job, precision: str) -> list[Step]:
    """A batch runs whole, or as single images in parallel streams; either may be the faster."""
    import openvino

    pixels = pixels_of(job, job.batch)
    whole = openvino_model(job, precision, job.batch, "LATENCY")
    if job.batch == 1:
        return [lambda: whole(pixels, share_inputs=True)]
    queue = openvino.AsyncInferQueue(openvino_model(job, precision, 1, "THROUGHPUT"))

    def in_streams() -> None:
        for image in pixels:
            queue.start_async(image[None], share_inputs=True)
        queue.wait_all()

    return [lambda: whole(pixels, share_inputs=True), in_streams]


def exported_steps(job: Job, precision: str) -> dict[str, list[Step]]:
    """Those that are installed. ONNX Runtime has no bf16 on a CPU."""
    steps = {}
    if precision != "bf16" and find_spec("onnxruntime"):
        steps["ONNX Runtime"] = [onnxruntime_step(job, precision)]
    if find_spec("openvino"):
        steps["OpenVINO"] = openvino_steps(job, precision)
    return steps
