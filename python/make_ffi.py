"""Writes the module pith._ffi from the C headers, so that Python restates no layout or constant.

usage: make_ffi.py COMPILER OUT.py
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

INCLUDE = Path(__file__).resolve().parents[1] / "include"


def declarations(compiler: str) -> str:
    """The preprocessed headers, without what they include from the system."""
    command = [compiler, "-E", "-std=c17", "-I", str(INCLUDE), str(INCLUDE / "pith/pith.h")]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    _, *parts = re.split(r'^# \d+ "(.*)".*$', text, flags=re.MULTILINE)
    files, bodies = parts[::2], parts[1::2]
    own = (body for file, body in zip(files, bodies, strict=True) if Path(file).match("pith/*.h"))
    return "".join(own).replace('__attribute__((visibility("default")))', "")


def main(compiler: str, out: str) -> None:
    ffi = cffi.FFI()
    ffi.cdef(declarations(compiler))
    ffi.set_source("pith._ffi", None)  # no C: one wheel for any Python
    ffi.emit_python_code(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
