"""One call into the library: its callbacks, and its failure as an exception.

The GIL is released for the call, and taken for each callback. That is also when Python runs its
signal handlers, so Ctrl-C is an exception in a callback, and cancels the job like any other.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any

from . import errors
from ._native import CData, ffi, lib, text_at
from ._structs import Struct, read
from .options import RuntimeOptions
from .progress import Progress, ProgressLine

_ERRORS = {
    lib.PITH_BAD_OPTION: errors.OptionError,
    lib.PITH_BAD_INPUT: errors.InputError,
    lib.PITH_IO_ERROR: errors.FileError,
    lib.PITH_NO_MEMORY: errors.NoMemoryError,
    lib.PITH_UNSUPPORTED: errors.UnsupportedError,
    lib.PITH_DIVERGED: errors.DivergedError,
}

_logger = logging.getLogger("pith")

# A model keeps one monitor for all threads, so the monitor looks here for the thread's call.
_thread = threading.local()


class Call:
    def __init__(self, options: Mapping[str, Any]) -> None:
        """Of `options`, it takes those of RuntimeOptions."""
        self._options = options
        self._progress = options.get("progress", True)
        self.line = ProgressLine(shown=self._progress is True)
        self.failure: BaseException | None = None

    @property
    def runtime(self) -> CData:
        monitor = {"progress": _on_progress, "notice": _on_notice}
        return Struct("pith_runtime", monitor=monitor).fill(RuntimeOptions, self._options).pointer

    def run(self, function: Callable[..., int], *arguments: object) -> None:
        pointers = [item.pointer if isinstance(item, Struct) else item for item in arguments]
        outer = getattr(_thread, "call", None)
        try:
            _thread.call = self
            status = function(*pointers)
            message = text_at(lib.pith_error_message()) if status else ""
        finally:
            _thread.call = outer
            self.line.hide()
        if self.failure:
            raise self.failure
        if status:
            raise _ERRORS.get(status, errors.Error)(message)

    def advance(self, progress: CData) -> bool:
        if self.failure:
            return False
        if callable(self._progress):
            self._progress(read(Progress, progress[0]))
        elif self.line.is_due():
            self.line.show(read(Progress, progress[0]))
        return True


def _keep_failure(_kind: type, failure: BaseException, trace: TracebackType) -> None:
    _thread.call.failure = _thread.call.failure or failure.with_traceback(trace)


def callback(ctype: str, function: Callable[..., object]) -> CData:
    """An exception in it cancels the call at its next step, and is raised from there."""
    return ffi.callback(ctype, function, onerror=_keep_failure)


def _notice(_user: CData, line: CData) -> None:
    _thread.call.line.hide()
    _logger.warning("%s", text_at(line))


_on_notice = callback("void (void *, const char *)", _notice)
_on_progress = callback(
    "bool (void *, const pith_progress *)", lambda _user, progress: _thread.call.advance(progress)
)
