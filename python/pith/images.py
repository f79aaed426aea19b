"""Images as Python holds them: paths, arrays, tensors and Pillow's."""

import io
import os
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._calls import Call
from ._native import CData, StrPath, array_at, ffi, lib, new_result, new_text, view
from .errors import InputError

Pixels: TypeAlias = ArrayLike | Iterable[ArrayLike]
Images: TypeAlias = StrPath | Iterable[StrPath] | Pixels

_MOST_CHANNELS = 4


def read_image(path: StrPath) -> NDArray[np.uint8]:
    """A file of any format that Pith reads, DICOM too, as a viewer shows it: [height, width, 3]."""
    call, image = Call({}), new_result("pith_image", lib.pith_image_free)
    call.run(lib.pith_image_read, new_text(path), call.runtime, image)
    return array_at(image.pixels, np.uint8, image.height, image.width, image.channels)


def _is_a(value: object, module: str, name: str) -> bool:
    """Without importing the module: whoever has such a value has done that."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _from_pillow(image: Any) -> NDArray[Any]:
    """numpy would ignore the orientation, and take a palette's indices or CMYK for colours."""
    from PIL import ImageOps

    upright = ImageOps.exif_transpose(image)
    is_deep = upright.mode.startswith(("I", "F"))
    is_plain = upright.mode in ("L", "RGB") and "transparency" not in upright.info
    return np.asarray(upright if is_deep or is_plain else upright.convert("RGBA"))


def _as_batch(value: Any) -> NDArray[Any]:
    """[images, height, width, channels], contiguous."""
    is_tensor = _is_a(value, "torch", "Tensor")
    if is_tensor:
        value = value.detach().cpu()
    array = _from_pillow(value) if _is_a(value, "PIL.Image", "Image") else np.asarray(value)
    if array.dtype.kind != "u" or array.dtype.itemsize > 2:
        raise InputError(
            f"the pixels are {array.dtype}; give uint8 or uint16, as a file has them: the model "
            "resizes and normalises them itself"
        )
    shape = array.shape
    if array.ndim == 2:
        array = array[..., None]
    elif (array.ndim == 4 or (array.ndim == 3 and is_tensor)) and shape[-1] > _MOST_CHANNELS:
        array = np.moveaxis(array, -3, -1)
    if array.ndim not in (3, 4) or not 1 <= array.shape[-1] <= _MOST_CHANNELS:
        raise InputError(
            f"the pixels have the shape {shape}; give [height, width] or [height, width, channels] "
            "for an image, and [images, height, width, channels] or a list for several"
        )
    batch = array if array.ndim == 4 else array[None]
    return np.ascontiguousarray(batch, batch.dtype.newbyteorder("="))


def _describe(batch: NDArray[Any]) -> Iterable[dict[str, object]]:
    count, height, width, channels = batch.shape
    start, step = view("char", batch), height * width * channels * batch.itemsize
    alike = dict(height=height, width=width, channels=channels, is_16_bit=batch.itemsize == 2)
    return (dict(alike, pixels=start + index * step) for index in range(count))


class Given:
    """What a caller gave, as a C array of `count` paths or, unless `are_files`, of pith_image."""

    def __init__(self, images: Any) -> None:
        if isinstance(images, bytes | bytearray | io.IOBase):
            raise TypeError("give a file's path or its decoded pixels, such as a Pillow image")
        is_one = isinstance(images, str | os.PathLike) or not isinstance(images, Iterable)
        dtype = getattr(images, "dtype", None)
        is_array = dtype is not None and getattr(dtype, "kind", "u") not in "OU"
        items = [images] if is_one or is_array else list(images)
        are_paths = {isinstance(item, str | os.PathLike) for item in items}
        if len(are_paths) > 1:
            raise TypeError("give either paths or pixels; read_image() turns a path into pixels")
        self.are_files = True in are_paths
        self._kept = [(new_text if self.are_files else _as_batch)(item) for item in items]
        self.array: CData = (
            ffi.new("char *[]", self._kept)
            if self.are_files
            else ffi.new("pith_image[]", [one for batch in self._kept for one in _describe(batch)])
        )
        self.count = len(self.array)
