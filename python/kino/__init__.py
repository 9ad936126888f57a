"""Kino trains and scores video-understanding models on extracted features. docs/python.md is the guide.

>>> run = kino.train("summarization/demo", "runs/a", {"data.root": kino.demo_data("data", "summarization")})
>>> run.metrics["F"]
"""

from . import ops
from ._calls import Progress
from ._features import Index, demo_data, extract, read_features
from ._graph import Tensor, constant, integers, on_host, recurrence, sine_positions, target, tokens
from ._items import Item, Labels
from ._library import Error, KinoWarning, version
from ._models import Model, loss, model
from ._options import Option
from ._runs import Run, train
from ._scoring import Result, Scorer, score
from ._sweeps import Table, sweep
from .ops import *

__version__ = version
__all__ = [
    "Error",
    "Index",
    "Item",
    "KinoWarning",
    "Labels",
    "Model",
    "Option",
    "Progress",
    "Result",
    "Run",
    "Scorer",
    "Table",
    "Tensor",
    "constant",
    "demo_data",
    "extract",
    "integers",
    "loss",
    "model",
    "on_host",
    "read_features",
    "recurrence",
    "score",
    "sine_positions",
    "sweep",
    "target",
    "tokens",
    "train",
]
__all__ += ops.__all__

from . import torch as torch
