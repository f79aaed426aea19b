"""A model's answers: a column for each fact, and an item for each image."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import CData, ffi, text_at
from ._structs import read
from .errors import InputError
from .scores import ExplanationScores, Localisation


@dataclass(frozen=True, eq=False)
class Prediction:
    file: str | None  # None for pixels
    label: str
    index: int
    probability: float
    fold: int = field(repr=False)  # that answered for an image of a cross-validation; else 0
    logits: NDArray[np.float32] = field(repr=False)
    probabilities: NDArray[np.float32] = field(repr=False)
    classes: list[str] = field(repr=False)

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        """The likeliest classes, with their probabilities."""
        ranking = np.argsort(-self.logits, kind="stable")[:count]
        return [(self.classes[index], float(self.probabilities[index])) for index in ranking]


@dataclass(frozen=True, eq=False)
class Explanation(Prediction):
    importance: NDArray[np.float32] = field(repr=False)  # [rows, columns] of patches; sums to 1
    core: NDArray[np.intc] = field(repr=False)  # patches, row by row; the most important first
    coreness: NDArray[np.int32] | None = field(repr=False)  # at how many folds each was core
    localisation: Localisation | None  # if the image has truth
    overlay: str | None  # the picture that was written


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    files: list[str] | None
    labels: list[str]
    indices: NDArray[np.intp]
    folds: NDArray[np.intp]
    logits: NDArray[np.float32]  # [images, classes]
    probabilities: NDArray[np.float32]
    classes: list[str]
    errors: dict[str, str]  # for each file that was skipped

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, at: int) -> Prediction:
        index = int(self.indices[operator.index(at)])
        return Prediction(
            self.files[at] if self.files else None,
            self.labels[at],
            index,
            float(self.probabilities[at, index]),
            int(self.folds[at]),
            self.logits[at],
            self.probabilities[at],
            self.classes,
        )

    def __iter__(self) -> Iterator[Prediction]:
        return (self[at] for at in range(len(self)))

    def __repr__(self) -> str:
        first = [repr(self[at]) for at in range(min(len(self), 5))]
        rest = [f"and {len(self) - len(first):,} more"] if len(self) > len(first) else []
        return "[" + ",\n ".join(first + rest) + "]"


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Predictions):
    importance: NDArray[np.float32]  # [images, rows, columns]
    core: NDArray[np.intc]
    coreness: NDArray[np.int32] | None
    localisations: list[Localisation | None]
    overlays: list[str | None]
    scores: ExplanationScores

    def __getitem__(self, at: int) -> Explanation:
        return Explanation(
            **vars(super().__getitem__(at)),
            importance=self.importance[at],
            core=self.core[at],
            coreness=None if self.coreness is None else self.coreness[at],
            localisation=self.localisations[at],
            overlay=self.overlays[at],
        )

    def __iter__(self) -> Iterator[Explanation]:
        return (self[at] for at in range(len(self)))


class _Rows:
    """C arrays of one length, which are copied as they come."""

    def __init__(self, dtype: type[np.generic], *shape: int) -> None:
        self._bytes, self._dtype, self._shape = bytearray(), dtype, shape
        self._row_bytes = np.empty(shape, dtype).nbytes

    def add(self, pointer: CData) -> None:
        self._bytes += ffi.buffer(pointer, self._row_bytes)

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._dtype).reshape(-1, *self._shape)


class Collector:
    """Gathers the library's answers. It makes no object for an image, which would cost as much as
    a small network does."""

    def __init__(self, classes: list[str], are_files: bool, skips: bool) -> None:
        self._classes, self._are_files, self._skips = classes, are_files, skips
        self._facts: list[tuple[str, int, int]] = []
        self._errors: dict[str, str] = {}
        self._logits = _Rows(np.float32, len(classes))
        self._probabilities = _Rows(np.float32, len(classes))

    def take(self, _user: CData, answer: CData) -> None:
        if not answer.error:
            self._add(answer)
        elif self._skips and self._are_files:
            self._errors[text_at(answer.file)] = text_at(answer.error)
        else:
            raise InputError(text_at(answer.error))

    def _add(self, answer: CData) -> None:
        self._facts.append((text_at(answer.file), answer.ranking[0], answer.fold))
        self._logits.add(answer.logits)
        self._probabilities.add(answer.probabilities)

    def predictions(self) -> Predictions:
        files, indices, folds = zip(*self._facts, strict=True) if self._facts else ((), (), ())
        return Predictions(
            list(files) if self._are_files else None,
            [self._classes[index] for index in indices],
            np.array(indices, np.intp),
            np.array(folds, np.intp),
            self._logits.array(),
            self._probabilities.array(),
            self._classes,
            self._errors,
        )


class ExplanationCollector(Collector):
    def __init__(
        self, classes: list[str], are_files: bool, skips: bool, grid: tuple[int, int]
    ) -> None:
        super().__init__(classes, are_files, skips)
        self._importance, self._coreness = _Rows(np.float32, *grid), _Rows(np.int32, *grid)
        self._cores: list[list[int]] = []
        self._localisations: list[Localisation | None] = []
        self._overlays: list[str | None] = []

    def _add(self, answer: CData) -> None:
        super()._add(answer)
        self._importance.add(answer.importance)
        self._cores.append(ffi.unpack(answer.core, answer.core_count))
        if answer.coreness:
            self._coreness.add(answer.coreness)
        found = answer.localisation
        self._localisations.append(read(Localisation, found[0]) if found else None)
        self._overlays.append(text_at(answer.overlay) if answer.overlay else None)

    def explanations(self, scores: CData) -> Explanations:
        coreness = self._coreness.array()
        return Explanations(
            **vars(self.predictions()),
            importance=self._importance.array(),
            core=np.array(self._cores, np.intc),
            coreness=coreness if len(coreness) else None,
            localisations=self._localisations,
            overlays=self._overlays,
            scores=read(ExplanationScores, scores),
        )
