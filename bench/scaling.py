"""Times every command on an input and on one ten times as large, to find what outgrows its job.

The networks are tiny, so that the time is that of everything around them. One thread; seconds are
the CPU's. Arguments choose the cases whose names contain them.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from inputs import class_folders, edge_list, time_series
from timing import CACHE, print_heading, print_row

COMMAND = CACHE.parent / "pith"
INPUTS = CACHE / "inputs"
MLP = "--arch mlp:16 --size 8"


def measure(line: str, folder: Path) -> tuple[float, float]:
    """The seconds and megabytes of one command, from a small process: a child starts with its
    parent's peak of memory."""
    report = folder / "time.txt"
    timed = [
        "time",
        "-o",
        str(report),
        "-f",
        "%U %S %M",
        str(COMMAND),
        *line.split(),
        "--threads",
        "1",
    ]
    done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        raise SystemExit(f"pith {line}: {done.stderr.decode()}")
    user, system, kilobytes = map(float, report.read_text().split())
    return user + system, kilobytes / 1000


def images(count: int, classes: int = 10, side: int = 16) -> Path:
    return class_folders(INPUTS, count, classes, side)


def model(data: Path, options: str = MLP) -> Path:
    folder = INPUTS / f"model-{data.name}{options.replace(' ', '')}"
    if not (folder / "report.html").exists():
        measure(f"train {data} --out {folder} --epochs 1 --overwrite {options}", INPUTS)
    return folder


def vit() -> Path:
    return model(images(40), "--arch vit-t16 --size 32 --graph dense")


def weights(outputs: int) -> Path:
    return model(images(40), f"--arch mlp:{outputs} --size 16") / "model.safetensors"


# What grows, its smaller size, and the command for a size.
CASES: list[tuple[str, int, Callable[[int], str]]] = [
    ("train: images", 2000, lambda n: f"train {images(n)} {MLP} --epochs 2"),
    ("train: classes of 10 images", 200, lambda n: f"train {images(10 * n, n)} {MLP} --epochs 2"),
    ("train: epochs", 50, lambda n: f"train {images(40)} {MLP} --epochs {n}"),
    ("train: pixels", 200_000, lambda n: f"train {images(20, 2, int(n**0.5))} {MLP} --epochs 2"),
    ("train --cv 3: rows", 2000, lambda n: f"train {images(n)}/labels.csv {MLP} --epochs 1 --cv 3"),
    ("predict: images", 2000, lambda n: f"predict {model(images(40))} {images(n)} --json"),
    ("predict: classes", 200, lambda n: f"predict {model(images(10 * n, n))} {images(2000)}"),
    (
        "predict after --cv: images",
        2000,
        lambda n: f"predict {model(images(n), f'{MLP} --cv 3')} {images(n)}",
    ),
    ("eval: images", 2000, lambda n: f"eval {model(images(40))} {images(n)}"),
    ("eval: rows", 2000, lambda n: f"eval {model(images(40))} {images(n)}/labels.csv"),
    (
        "eval: classes of 10 images",
        200,
        lambda n: f"eval {model(images(10 * n, n))} {images(10 * n, n)} --all",
    ),
    ("explain: images", 20, lambda n: f"explain {vit()} {images(n)}"),
    ("explain: pixels", 200_000, lambda n: f"explain {vit()} {images(20, 2, int(n**0.5))}"),
    ("inspect: images", 2000, lambda n: f"inspect {images(n)}"),
    ("sweep: runs", 10, lambda n: f"sweep {images(40)} {MLP} --epochs 2 --seeds {n}"),
    ("bench: steps", 100, lambda n: f"bench train {MLP} --steps {n}"),
    ("export: outputs", 400, lambda n: f"export {weights(n).parent} --onnx model.onnx"),
    ("hcore: outputs", 400, lambda n: f"hcore {weights(n)} --out redrawn"),
    (
        "graph generate: nodes",
        20_000,
        lambda n: f"graph generate er --nodes {n} --degree 10 --out graph.txt",
    ),
    ("graph measure: edges", 50_000, lambda n: f"graph measure {edge_list(INPUTS, n)}"),
    ("graph detect: edges", 10_000, lambda n: f"graph detect {edge_list(INPUTS, n)} --trials 9"),
    ("graph cores: edges", 50_000, lambda n: f"graph cores {edge_list(INPUTS, n)} --json"),
    ("graph draw: edges", 50_000, lambda n: f"graph draw {edge_list(INPUTS, n)} --out graph.svg"),
    (
        "graph correlate: time points",
        500,
        lambda n: f"graph correlate {time_series(INPUTS, 200, n)} --density 0.1",
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names
    INPUTS.mkdir(parents=True, exist_ok=True)
    print_heading("Ten times the input", "Command: what grows", "From", "Seconds", "Times", "MB")
    for name, size, line in CASES:
        if names and not any(part in name for part in names):
            continue
        figures = []
        for scaled in (size, 10 * size):
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                figures.append(measure(line(scaled), Path(folder)))
        (seconds, memory), (more_seconds, more_memory) = figures
        growth = f"{more_seconds / seconds:.0f}" if seconds >= 0.02 else ""
        times = f"{seconds:.2f}, {more_seconds:.2f}"
        print_row([name, f"{size:,}", times, growth, f"{memory:.0f}, {more_memory:.0f}"])


if __name__ == "__main__":
    main()
