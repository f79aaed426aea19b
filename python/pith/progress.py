"""How far a job has come."""

import sys
import time
from dataclasses import dataclass

_FIRST_DRAW, _NEXT_DRAW = 0.5, 0.2  # in seconds, so a short call shows nothing


@dataclass(frozen=True)
class Progress:
    """`total` is 0 when unknown, and `epoch` and `epochs` are 0 outside the epochs of a run."""

    stage: str
    unit: str
    done: int
    total: int
    epoch: int
    epochs: int

    def __str__(self) -> str:
        epoch = f"epoch {self.epoch}/{self.epochs} " if self.epoch else ""
        total = f"/{self.total:,}" if self.total else ""
        return f"{epoch}{self.stage} {self.done:,}{total} {self.unit}"


class ProgressLine:
    """A line on standard error that is drawn over, in a terminal or a notebook."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._next_draw = time.monotonic() + _FIRST_DRAW
        self._columns = 0

    def is_due(self) -> bool:
        return self._shown and time.monotonic() >= self._next_draw

    def show(self, progress: Progress) -> None:
        self._next_draw = time.monotonic() + _NEXT_DRAW
        if "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
            text = str(progress).ljust(self._columns)
            self._columns = len(text)
            print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def hide(self) -> None:
        if self._columns:
            print(f"\r{' ' * self._columns}\r", end="", file=sys.stderr, flush=True)
        self._columns = 0

    def print(self, text: str) -> None:
        """A line that stays."""
        if self._shown:
            self.hide()
            print(text, file=sys.stderr, flush=True)
