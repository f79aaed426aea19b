"""Taking a model elsewhere, as `pith export`."""

from dataclasses import dataclass
from typing import Unpack

from ._calls import Call
from ._native import StrPath, ffi, lib
from ._structs import Struct, check_names, read
from .options import ExportOptions, NetworkOptions


@dataclass(frozen=True)
class Exported:
    input: str  # its name in the graph
    output: str
    height: int  # of what the network reads, in pixels
    width: int
    outputs: int  # for each image
    bytes: int


def export_onnx(
    model: StrPath,
    file: StrPath,
    *,
    preprocess: bool = False,
    batch: int | None = None,
    **options: Unpack[ExportOptions],
) -> Exported:
    """Writes the model of this folder or name as an ONNX file. With `preprocess` the graph takes
    8-bit images of any size; with `batch`, only so many at once."""
    check_names(options, ExportOptions)
    settings = Struct(
        "pith_export_options",
        onnx=file,
        preprocess=preprocess,
        batch=batch,
        **{"model.from": model},
    )
    call, result = Call(options), ffi.new("pith_export_result *")
    call.run(lib.pith_export, settings.fill(NetworkOptions, options, "model"), call.runtime, result)
    return read(Exported, result[0])
