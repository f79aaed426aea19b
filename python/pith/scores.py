"""How good a model's answers and explanations are. A figure that does not exist is NaN, and each
`_ci` is a 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._native import CData, array_at
from ._structs import read


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest."""

    count: int
    sensitivity: float
    sensitivity_ci: tuple[float, float]
    specificity: float
    specificity_ci: tuple[float, float]
    auroc: float
    auroc_ci: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scores:
    images: int
    patients: int
    by_patient: bool
    accuracy: float
    accuracy_ci: tuple[float, float]
    majority_accuracy: float
    balanced_accuracy: float
    balanced_accuracy_ci: tuple[float, float]
    auroc: float
    auroc_ci: tuple[float, float]
    loss: float
    brier: float
    calibration_error: float
    calibration_error_ci: tuple[float, float]
    per_class: dict[str, ClassScores] = field(repr=False)
    confusion: NDArray[np.int64] | None = field(repr=False)  # a row is a true class


@dataclass(frozen=True)
class Localisation:
    """A ranking of patches against the truth: whether the first touches it, and the overlap."""

    pointing: float
    iou: float


@dataclass(frozen=True)
class ExplanationScores:
    images: int
    images_with_truth: int
    model: Localisation
    chance: Localisation
    middle: Localisation
    pointing_ci: tuple[float, float]
    iou_ci: tuple[float, float]
    removed_share: tuple[float, ...]
    without_core: tuple[float, ...]
    without_random: tuple[float, ...]
    faithfulness: float
    faithfulness_ci: tuple[float, float]


def read_scores(scores: CData, classes: Sequence[str]) -> Scores:
    count = len(classes)
    return read(
        Scores,
        scores,
        per_class={name: read(ClassScores, scores.per_class[i]) for i, name in enumerate(classes)},
        confusion=array_at(scores.confusion, np.int64, count, count) if scores.confusion else None,
    )
