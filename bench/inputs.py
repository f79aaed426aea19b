"""Generated inputs of any size, for the benchmarks that time whole commands."""

import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0))).tobytes()
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows, 1)), chunk(b"IEND", b"")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))


def class_folders(cache: Path, images: int, classes: int = 10, side: int = 16) -> Path:
    """Noise with a tint for each class, and labels.csv, which gives four images to a patient."""
    root = cache / f"images-{images}-{classes}-{side}"
    if not (root / "labels.csv").exists():
        random = np.random.default_rng([images, classes, side])
        tints = random.integers(0, 128, (classes, 3), np.uint8)
        rows = ["file,label,patient"]
        for index in range(images):
            label = index % classes
            noise = random.integers(0, 128, (side, side, 3), np.uint8)
            write_png(root / f"c{label}/{index}.png", noise + tints[label])
            rows.append(f"{index},c{label},p{index // 4}")
        (root / "labels.csv").write_text("\n".join(rows) + "\n")
    return root


def edge_list(cache: Path, edges: int) -> Path:
    """A mean degree of 10, and more at the first nodes."""
    path = cache / f"edges-{edges}.txt"
    if not path.exists():
        ends = np.random.default_rng(edges).random((edges, 2)) ** 2 * (edges / 5)
        np.savetxt(path, ends, "%d")
    return path


def time_series(cache: Path, nodes: int, time_points: int) -> Path:
    path = cache / f"series-{nodes}-{time_points}.csv"
    if not path.exists():
        np.savetxt(
            path, np.random.default_rng(nodes).normal(size=(time_points, nodes)), "%.4f", ","
        )
    return path
