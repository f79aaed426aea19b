"""Using a model: predicting, explaining and scoring."""

from dataclasses import dataclass
from typing import Self, Unpack

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, callback
from ._native import CData, StrPath, ffi, lib, new_result, texts_at, view
from ._structs import Struct, check_names, read
from .answers import Collector, ExplanationCollector, Explanations, Predictions
from .errors import OptionError
from .images import Given, Images, Pixels
from .options import CheckOptions, LabelOptions, ModelOptions, NetworkOptions
from .scores import Scores, read_scores


@dataclass(frozen=True)
class ModelInfo:
    features: int  # the width of the vector that the head reads
    height: int  # of the input, in pixels
    width: int
    grid_rows: int  # of the patches
    grid_columns: int
    nodes: int  # of the graph; 0 when dense
    core: int
    connection_ratio: float
    speedup: float
    parameters: int
    precision: str


class Model:
    """A network that is ready to run, from a Pith, timm or transformers folder, or by its Hugging
    Face name. Several threads may use it at once.

    `images` are files and folders, or else pixels of any size in uint8 or uint16: an array, a
    tensor, a Pillow image, a batch, or a list of those. Keywords are in `pith predict --help`.
    """

    def __init__(self, model: StrPath, *, batch: int = 0, **options: Unpack[ModelOptions]) -> None:
        check_names(options, ModelOptions)
        self._name, self._options = model, options
        source = Struct("pith_model_options", **{"from": model}).fill(NetworkOptions, options)
        handle = new_result("pith_model *", lambda place: lib.pith_model_close(place[0]))
        call = Call(options)
        call.run(lib.pith_model_open, source, call.runtime, batch, handle)
        self._handle: CData | None = handle
        info = lib.pith_model_describe(handle[0])
        self.info = read(ModelInfo, info)
        self.classes = texts_at(info.class_names, info.classes)

    def predict(self, images: Images, *, skip_unreadable: bool = False) -> Predictions:
        """An answer for each image, in order. With `skip_unreadable`, a file that cannot be read
        goes into the result's `errors`, and raises nothing."""
        return self._predict(Given(images), skip_unreadable)

    def explain(
        self,
        images: Images,
        out: StrPath | None = None,
        *,
        skip_unreadable: bool = False,
        **options: Unpack[CheckOptions],
    ) -> Explanations:
        """As predict(), and ranks each image's patches. A picture of each goes to the folder `out`,
        if there is one."""
        check_names(options, CheckOptions)
        given = Given(images)
        grid = self.info.grid_rows, self.info.grid_columns
        collector = ExplanationCollector(self.classes, given.are_files, skip_unreadable, grid)
        take = callback("pith_answer_callback", collector.take)
        settings = Struct("pith_explain_options", out=out).fill(CheckOptions, options)
        scores = ffi.new("pith_explanation_scores *")
        explain = lib.pith_explain_files if given.are_files else lib.pith_explain_images
        self._run(explain, given.array, given.count, settings, take, ffi.NULL, scores)
        return collector.explanations(scores[0])

    def __call__(self, images: Images) -> NDArray[np.float32]:
        """The logits, as [images, classes]."""
        given = Given(images)
        if given.are_files:
            return self._predict(given, skips=False).logits
        logits = np.empty((given.count, len(self.classes)), np.float32)
        self._run(
            lib.pith_predict_images, given.array, given.count, view("float", logits), ffi.NULL
        )
        return logits

    def features(self, pixels: Pixels) -> NDArray[np.float32]:
        """What the head reads, as [images, features]. A checkpoint without a head has them too."""
        given = Given(pixels)
        if given.are_files:
            raise TypeError("features() takes pixels; read_image() turns a path into them")
        features = np.empty((given.count, self.info.features), np.float32)
        self._run(
            lib.pith_predict_images, given.array, given.count, ffi.NULL, view("float", features)
        )
        return features

    def evaluate(
        self,
        data: StrPath,
        *,
        all: bool = False,
        predictions: StrPath | None = None,
        **options: Unpack[LabelOptions],
    ) -> Scores:
        """Scores the model on the data's test folder or, without one, on all of it. Images that it
        was trained or chosen on are left out, unless `all`. `predictions` names a CSV to write."""
        check_names(options, LabelOptions)
        settings = Struct("pith_eval_options", data=data, all=all, predictions=predictions)
        scores = new_result("pith_scores", lib.pith_scores_free)
        self._run(lib.pith_evaluate, settings.fill(LabelOptions, options), scores)
        return read_scores(scores[0], self.classes)

    def close(self) -> None:
        """Frees the network, once the calls that other threads are in have ended."""
        self._handle = None

    def _predict(self, given: Given, skips: bool) -> Predictions:
        collector = Collector(self.classes, given.are_files, skips)
        take = callback("pith_answer_callback", collector.take)
        predict = lib.pith_predict_files if given.are_files else lib.pith_answer_images
        self._run(predict, given.array, given.count, take, ffi.NULL)
        return collector.predictions()

    def _run(self, function: CData, *arguments: object) -> None:
        handle = self._handle
        if handle is None:
            raise OptionError(f"{self._name}: the model is closed; open it again")
        Call(self._options).run(function, handle[0], *arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        size = f"{self.info.height}x{self.info.width}"
        return f"<pith.Model {str(self._name)!r}: {len(self.classes)} classes, {size} pixels>"
