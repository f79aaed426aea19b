"""Times calls of the Python package beside the commands that do the same, on one thread.

A call includes opening its model and making its result, and a command its start and its JSON. The
two take turns, and each figure is the least of the rounds.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from inputs import edge_list
from scaling import COMMAND, INPUTS, MLP, images, model
from timing import print_heading, print_row

import pith

TARGET = 1.05
OUT = INPUTS / "out"

Case = tuple[str, str, Callable[[], object]]


def predicting(name: str, folder: Path, files: Path) -> Case:
    return name, f"predict {folder} {files}", lambda: pith.Model(folder, threads=1).predict(files)


def training(count: int) -> Case:
    data = images(count)
    return (
        f"train, LeNet, {count:,} images",
        f"train {data} --out {OUT} --arch lenet --epochs 1",
        lambda: pith.train(data, OUT, arch="lenet", epochs=1, threads=1, progress=False),
    )


def detecting(edges: int) -> Case:
    file = edge_list(INPUTS, edges)
    line = f"graph detect {file} --trials 0"
    return f"detect, {edges:,} edges", line, lambda: pith.Graph(file).detect(trials=0, threads=1)


def cases() -> Iterator[Case]:
    vit = model(images(20), "--arch vit-t16 --size 112")
    mlp, one, many = model(images(40), MLP), images(20) / "c0/0.png", images(20_000)
    yield predicting("predict, ViT-Ti, 1 image", vit, one)
    yield predicting("predict, ViT-Ti, 40 images", vit, images(40))
    yield predicting("predict, tiny MLP, 1 image", mlp, one)
    yield predicting("predict, tiny MLP, 20,000 images", mlp, many)
    yield (
        "explain, ViT-Ti, 20 images",
        f"explain {vit} {images(20)} --out {OUT}",
        lambda: pith.Model(vit, threads=1).explain(images(20), OUT),
    )
    yield (
        "evaluate, tiny MLP, 20,000 images",
        f"eval {mlp} {many}",
        lambda: pith.Model(mlp, threads=1).evaluate(many),
    )
    yield from map(training, (40, 2000))
    yield from map(detecting, (100, 500_000))


def seconds_of(job: Callable[[], object]) -> float:
    shutil.rmtree(OUT, ignore_errors=True)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def running(*line: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = range(parser.parse_args().rounds)
    INPUTS.mkdir(parents=True, exist_ok=True)
    print_heading(
        "Python beside the command", "Job", "Command, ms", "Python, ms", "Ratio", "Target"
    )
    for name, line, call in cases():
        command = running(COMMAND, *line.split(), "--threads", "1", "--json")
        turns = [(seconds_of(command), seconds_of(call)) for _ in rounds]
        theirs, ours = map(min, zip(*turns, strict=True))
        verdict = "met" if ours <= TARGET * theirs else "missed"
        print_row(
            [name, f"{1e3 * theirs:.1f}", f"{1e3 * ours:.1f}", f"{ours / theirs:.2f}", verdict]
        )
    print()
    for script in ("pass", "import numpy", "import pith"):
        least = min(seconds_of(running(sys.executable, "-c", script)) for _ in rounds)
        print(f"python -c '{script}': {1e3 * least:.0f} ms")


if __name__ == "__main__":
    main()
