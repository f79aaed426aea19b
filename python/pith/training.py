"""A whole run, as `pith train`."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from ._calls import Call, callback
from ._native import CData, StrPath, lib, new_result, text_at
from ._structs import Struct, check_names, read
from .options import NetworkOptions, RedrawOptions, RunOptions, TrainOptions
from .scores import ExplanationScores, Scores, read_scores


@dataclass(frozen=True)
class Epoch:
    """Epoch 0 is the head, fitted on frozen features. Fold 0 is the model itself."""

    epoch: int
    fold: int
    loss: float
    val_loss: float
    val_accuracy: float
    val_balanced_accuracy: float
    learning_rate: float
    images_per_s: float
    seconds: float
    best: bool

    def __str__(self) -> str:
        fold = f"fold {self.fold}, " if self.fold else ""
        name = f"epoch {self.epoch}" if self.epoch else "head"
        figures = [
            ("loss {:.4f}", self.loss),
            ("val loss {:.4f}", self.val_loss),
            ("val accuracy {:.1%}", self.val_accuracy),
            ("{:,.1f} images/s", self.images_per_s),
        ]
        shown = ", ".join(form.format(value) for form, value in figures if math.isfinite(value))
        return f"{fold}{name}: {shown}"


@dataclass(frozen=True, eq=False)
class Run:
    """The scores are of the best epoch, and None for a set that does not exist."""

    out: Path
    finished: bool  # False when the time limit ended it
    epochs: int
    best_epoch: int
    seconds: float
    connection_ratio: float
    classes: list[str]
    val: Scores | None
    test: Scores | None
    cv: Scores | None
    explanations: ExplanationScores | None
    history: list[Epoch] = field(repr=False)  # of this call: not what came before a resumption


class _Epochs:
    def __init__(self, call: Call, on_epoch: Callable[[Epoch], object] | None) -> None:
        self.history: list[Epoch] = []
        self._call, self._on_epoch, self._fold = call, on_epoch, 0

    def begin_fold(self, _user: CData, fold: int, _folds: int) -> None:
        self._fold = fold

    def add(self, _user: CData, pointer: CData) -> None:
        epoch = read(Epoch, pointer[0], fold=self._fold)
        self.history.append(epoch)
        self._call.line.print(str(epoch))
        if self._on_epoch:
            self._on_epoch(epoch)


def train(
    data: StrPath,
    out: StrPath,
    *,
    on_epoch: Callable[[Epoch], object] | None = None,
    **options: Unpack[TrainOptions],
) -> Run:
    """Trains on a folder of class folders, or a table of files and labels, and writes the model and
    its report to the folder `out`. Open it with `Model(out)`.

    `model` names the checkpoint to start from; the other keywords are in `pith train --help`. After
    Ctrl-C or an exception in a callback, `resume=True` ends in the same bytes as an unbroken run.
    """
    check_names(options, TrainOptions)
    call = Call(options)
    epochs = _Epochs(call, on_epoch)
    settings = Struct(
        "pith_train_options",
        data=data,
        out=out,
        on_epoch=callback("void (void *, const pith_epoch *)", epochs.add),
        on_fold=callback("void (void *, int, int)", epochs.begin_fold),
    )
    settings.fill(RunOptions, options).fill(NetworkOptions, options, "model")
    settings.fill(RedrawOptions, options, "init.redraw")
    result = new_result("pith_train_result", lib.pith_train_result_free)
    call.run(lib.pith_train, settings, call.runtime, result)
    return _read_run(result, Path(out), epochs.history)


def _read_run(result: CData, out: Path, history: list[Epoch]) -> Run:
    names = (result.class_names[i] for i in itertools.count()) if result.class_names else ()
    classes = [text_at(name) for name in itertools.takewhile(bool, names)]
    parts = {"val": result.val, "test": result.test, "cv": result.cv}
    checked = result.explanations
    return read(
        Run,
        result[0],
        out=out,
        classes=classes,
        history=history,
        explanations=read(ExplanationScores, checked) if checked.images else None,
        **{
            name: read_scores(part, classes) if part.images else None
            for name, part in parts.items()
        },
    )
