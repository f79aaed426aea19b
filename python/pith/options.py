"""The keywords of each call. They are the command's options, with `_` for `-`; one that is left
out, or None, has the library's default.

A string in an annotation names the C fields that the option sets, where those differ from it.
"""

from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias, TypedDict

from ._native import StrPath
from ._structs import ABOVE_ZERO
from .progress import Progress

Count: TypeAlias = Annotated[int, ABOVE_ZERO]
Positive: TypeAlias = Annotated[float, ABOVE_ZERO]
Probabilities: TypeAlias = Annotated[tuple[float, float, float], "p_cc p_cp p_pp"]
Between: TypeAlias = Literal["ignore", "one"]
GraphFormat: TypeAlias = Literal["edges", "matrix"]


class JobOptions(TypedDict, total=False):
    threads: Count
    seed: int
    progress: Annotated[bool | Callable[[Progress], object], ""]


class RuntimeOptions(JobOptions, total=False):
    device: Literal["cpu", "cuda"]
    precision: Literal["fp32", "bf16", "int8"]


class NetworkOptions(TypedDict, total=False):
    size: Annotated[int | tuple[int, int], "height width", ABOVE_ZERO]
    speedup: Annotated[Positive, "wiring.speedup"]
    schedule: Annotated[str, "wiring.schedule"]
    graph: Annotated[tuple[int, int] | StrPath, "wiring.graph"]  # nodes and core; a file; "dense"
    wiring: Annotated[tuple[float, float, float], "wiring.p_cc wiring.p_cp wiring.p_pp"]
    mask: Annotated[Literal["exclude", "multiply"], "wiring.mask"]
    assign: Annotated[Literal["shared", "gradient", "attention"], "wiring.assign"]
    dense_blocks: Annotated[int, "wiring.dense_blocks"]
    exact_core: Annotated[bool, "wiring.exact_core"]
    trim_graph: Annotated[bool, "wiring.trim_graph"]
    density: Annotated[float, "wiring.file.cut.density"]
    threshold: Annotated[float, "wiring.file.cut.threshold"]
    core: Annotated[StrPath, "wiring.file.core"]
    format: Annotated[GraphFormat, "wiring.file.format"]


class LabelOptions(TypedDict, total=False):
    images: Annotated[StrPath, "reading.images"]
    file_column: Annotated[str, "reading.file_column"]
    label_column: Annotated[str, "reading.label_column"]
    group_column: Annotated[str, "reading.group_column"]
    group_pattern: Annotated[str, "reading.group_pattern"]
    label_map: Annotated[str, "reading.label_map"]
    by: Annotated[Literal["image", "patient"], "scoring.by"]
    severity: Annotated[str, "scoring.severity"]


class CheckOptions(TypedDict, total=False):
    truth: Annotated[StrPath, "checks.truth"]
    faithfulness: Annotated[bool, "checks.faithfulness"]


class RedrawOptions(TypedDict, total=False):
    scope: Literal["all", "convolutions", "dense"]
    variance: Literal["poster", "he"]
    control: Literal["none", "equal-cores", "zero-means"]


class RunOptions(LabelOptions, CheckOptions, total=False):
    model: Annotated[StrPath, "model.from"]  # the command's --from
    arch: Annotated[str, "model.arch"]
    resume: bool
    overwrite: bool
    time_limit: Positive  # in seconds
    cv: Annotated[Count, "folds"]
    val: float | StrPath
    test: float | StrPath
    limit: Count
    augment: Literal["none", "light", "crops", "gentle"]
    crop: Literal["none", "foreground"]
    recipe: Literal["default", "paper", "poster"]
    epochs: Count
    batch: Count
    patience: int
    optimiser: Literal["adamw", "sgd"]
    lr: Annotated[Positive, "learning_rate"]
    warmup: Annotated[float, "warmup_epochs"]
    weight_decay: float
    label_smoothing: float
    layer_decay: float
    clip: float
    head_only: bool
    init: Annotated[Literal["he", "glorot", "hcore"], "init.method"]
    pretrain: Annotated[int, "init.pretrain"]
    discard_weights: Annotated[bool, "init.discard_weights"]


class DrawOptions(TypedDict, total=False):
    core: Count
    wiring: Probabilities
    exact_core: bool
    unchecked: bool
    density: float
    degree: float
    rewire: float


class CutOptions(TypedDict, total=False):
    density: Annotated[float, "cut.density"]
    threshold: Annotated[float, "cut.threshold"]


class SeriesOptions(CutOptions, total=False):
    labels: StrPath
    by: Literal["voxel", "region"]
    core: StrPath
    transpose: Annotated[bool, "transposed"]


class TrainOptions(RunOptions, NetworkOptions, RedrawOptions, RuntimeOptions):
    pass


class ModelOptions(NetworkOptions, RuntimeOptions):
    pass


class ExportOptions(NetworkOptions, JobOptions):
    pass


class HcoreOptions(RedrawOptions, JobOptions):
    pass


class GenerateOptions(DrawOptions, JobOptions):
    pass


class CorrelateOptions(SeriesOptions, JobOptions):
    pass
