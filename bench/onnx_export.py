#!/usr/bin/env python3
"""`pith export` in ONNX Runtime: how near it comes to `pith predict`, and how fast it runs.

    bench/onnx_export.py agreement run photos/ [--images 200] [-- --speedup 2]
    bench/onnx_export.py speed [--batch 1] [--rounds 15]

`agreement` runs the graph of --preprocess on the decoded images. `speed` times ViT-S/16 in turns
with timm's own export of it, on the CPUs that this process may use.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image
from timing import BENCH, MASK_OPTIONS, Job, checkpoint, print_heading, print_row

PITH = BENCH.parent / "build/pith"
WIRINGS = {
    "dense": [],
    "masked": MASK_OPTIONS,
    "--speedup 1.3": ["--speedup", "1.3"],
    "--speedup 2.3": ["--speedup", "2.3"],
}


def session_of(file: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # they take turns
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def exported(model: str | Path, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.onnx"
        line = [PITH, "export", model, "--onnx", file, *options]
        subprocess.run(list(map(str, line)), check=True, stdout=subprocess.DEVNULL)
        return session_of(file)


def softmax(logits: Any) -> Any:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def agreement(args: argparse.Namespace) -> None:
    files = sorted(path for path in args.folder.rglob("*") if path.suffix in (".jpg", ".png"))
    files = random.Random(0).sample(files, min(args.images or len(files), len(files)))
    options = ["--logits", "--json", "--precision", "fp32", *args.options]
    line = [str(PITH), "predict", args.model, *map(str, files), *options]
    answers = map(json.loads, subprocess.check_output(line).splitlines())
    by_file = {answer["file"]: answer["logits"] for answer in answers}
    own = np.array([by_file[str(file)] for file in files])
    session = exported(args.model, "--preprocess", *args.options)
    images = (np.array(Image.open(file).convert("RGB"))[None] for file in files)
    theirs = np.concatenate([session.run(None, {"images": image})[0] for image in images])
    errors = np.abs(own - theirs).max(axis=1)
    columns = ["Median", "Largest", "Past 1e-3", "In a probability", "Other answers"]
    print_heading("Differences in an image's logits", "Images", *columns)
    print_row(
        [
            len(files),
            f"{np.median(errors):.0e}",
            f"{errors.max():.0e}",
            (errors > 1e-3).sum(),
            f"{np.abs(softmax(own) - softmax(theirs)).max():.0e}",
            (own.argmax(axis=1) != theirs.argmax(axis=1)).sum(),
        ]
    )


def speed(args: argparse.Namespace) -> None:
    from exported import onnx_file, pixels_of  # which takes PyTorch

    job = Job("export", "infer", args.batch)
    sessions = {"timm's export": session_of(onnx_file(job))}
    sessions |= {name: exported(checkpoint(job.model), *line) for name, line in WIRINGS.items()}
    feed = {"pixels": pixels_of(job, job.batch)}
    seconds: dict[str, list[float]] = {name: [] for name in sessions}
    for _ in range(1 + args.rounds):
        for name, session in sessions.items():
            began = time.perf_counter()
            session.run(None, feed)
            seconds[name].append(time.perf_counter() - began)
    rates = {name: job.batch / statistics.median(times[1:]) for name, times in seconds.items()}
    print_heading(f"Batch {job.batch}", "Graph", "Images a second", "Ratio")
    for name, rate in rates.items():
        print_row([name, f"{rate:.1f}", f"{rate / next(iter(rates.values())):.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    near, fast = commands.add_parser("agreement"), commands.add_parser("speed")
    near.add_argument("model")
    near.add_argument("folder", type=Path)
    near.add_argument("options", nargs="*", help="after --, for both commands of Pith")
    near.add_argument("--images", type=int, help="a seeded sample of so many")
    near.set_defaults(run=agreement)
    fast.add_argument("--batch", type=int, default=1)
    fast.add_argument("--rounds", type=int, default=15)
    fast.set_defaults(run=speed)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
