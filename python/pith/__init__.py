"""Fine-tune, run and explain core-periphery vision transformers, over Pith's C library.

pith.train("photos/", "run")
model = pith.Model("run")
print(model.predict("new.jpg").labels)
"""

from . import options
from ._native import lib as _lib
from ._native import text_at as _text_at
from .answers import Explanation, Explanations, Prediction, Predictions
from .errors import (
    DivergedError,
    Error,
    FileError,
    InputError,
    NoMemoryError,
    OptionError,
    UnsupportedError,
)
from .export import Exported, export_onnx
from .graph import Detection, Graph, Measures
from .graph_sources import Correlation, Summary, correlate, generate_graph
from .hcore import Redrawn, hcore_init, hcore_redraw
from .hypercore import hypercores, matrix_hypercores
from .images import read_image
from .model import Model, ModelInfo
from .progress import Progress
from .scores import ClassScores, ExplanationScores, Localisation, Scores
from .training import Epoch, Run, train

__version__ = _text_at(_lib.pith_version())

__all__ = [
    "ClassScores",
    "Correlation",
    "Detection",
    "DivergedError",
    "Epoch",
    "Error",
    "Explanation",
    "ExplanationScores",
    "Explanations",
    "Exported",
    "FileError",
    "Graph",
    "InputError",
    "Localisation",
    "Measures",
    "Model",
    "ModelInfo",
    "NoMemoryError",
    "OptionError",
    "Prediction",
    "Predictions",
    "Progress",
    "Redrawn",
    "Run",
    "Scores",
    "Summary",
    "UnsupportedError",
    "correlate",
    "export_onnx",
    "generate_graph",
    "hcore_init",
    "hcore_redraw",
    "hypercores",
    "matrix_hypercores",
    "options",
    "read_image",
    "train",
]
