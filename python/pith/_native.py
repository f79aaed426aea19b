"""The shared library, and the memory that passes between it and Python."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._ffi import ffi as ffi
from .errors import OptionError

CData: TypeAlias = Any
StrPath: TypeAlias = str | os.PathLike[str]

lib = ffi.dlopen(str(min(Path(__file__).parent.rglob("libpith.*"))))


def new_text(text: StrPath) -> CData:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise OptionError(f"{text!r} holds a null character; leave it out")
    return ffi.new("char[]", encoded)


def text_at(pointer: CData) -> str:
    return os.fsdecode(ffi.string(pointer))


def texts_at(pointer: CData, count: int) -> list[str]:
    """Decoded as one, since a graph may have millions."""
    if count == 0:
        return []
    return os.fsdecode(b"\0".join(map(ffi.string, pointer[0:count]))).split("\0")


def view(ctype: str, array: NDArray[Any] | None) -> CData:
    """A contiguous array's own memory, which the result keeps alive."""
    return ffi.NULL if array is None else ffi.from_buffer(f"{ctype}[]", array)


def array_at(pointer: CData, dtype: type[np.generic], *shape: int) -> NDArray[Any]:
    """A copy."""
    array = np.empty(shape, dtype)
    ffi.memmove(array, pointer, array.nbytes)
    return array


def new_result(ctype: str, free: Callable[[CData], None]) -> CData:
    """A zeroed place for a call to fill, which goes to `free` with its last reference."""
    return ffi.gc(ffi.new(f"{ctype} *"), free)


@cache
def choices_of(ctype: CData) -> dict[str, int]:
    """An enum's constants as the command spells them: PITH_CONTROL_ZERO_MEANS is "zero-means"."""
    start = os.path.commonprefix(list(ctype.relements)).rindex("_") + 1
    return {name[start:].lower().replace("_", "-"): at for name, at in ctype.relements.items()}
