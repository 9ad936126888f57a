"""Whole runs from files: load, train, evaluate after each epoch, save, and write predictions."""

import dataclasses
import json
import pathlib
from collections.abc import Callable

from suite import datasets, timing
from suite.settings import CONFIGS, SHARED_DATA, Settings
from suite.table import Cell, Table


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    peer: str
    config: str
    real: str  # under the shared data
    generate: Callable[[pathlib.Path, Settings], None]  # a set of the same size
    options: dict[str, object]  # Kino's, from which the peer reads its own
    metric: str


MOMENTS = Job(
    "UniVTG on Charades",
    "moments",
    "grounding/charades-clip.yaml",
    "grounding/charades_clip",
    lambda folder, settings: datasets.moments(folder, settings.scaled(1334), 15, settings.seed),
    {
        "model.width": 64, "model.heads": 4, "model.ffn": 64, "model.layers": 2,
        "train.epochs": 15, "train.batch": 32, "train.lr": 0.002,
    },
    "mIoU",
)  # fmt: skip
ACTIONS = Job(
    "BMN on THUMOS'14",
    "actions",
    "proposals/thumos14-scores.yaml",
    "proposals/thumos14",
    lambda folder, settings: datasets.actions(folder, settings.scaled(413), 1245, settings.seed),
    {
        "model.mean_teacher": "false", "model.reconstruction": "false", "model.order": "false",
        "model.length": 128, "model.durations": 64, "model.bins": 8, "model.samples_per_bin": 1,
        "model.hidden_1d": 16, "model.hidden_3d": 32, "model.hidden_2d": 16, "model.groups": 1,
        "train.epochs": 1, "train.batch": 16, "train.lr": 0.005,
        "data.class_scores": "", "eval.nms_sigma": 0.8, "eval.proposals": 200,
    },
    "AR@100",
)  # fmt: skip


def train(config: str, root: pathlib.Path, options: dict[str, object], settings: Settings) -> timing.Finished:
    overrides = [f"{key}={value}" for key, value in options.items()]
    words = [CONFIGS / config, f"data.root={root}", *overrides, *settings.machine_options]
    return timing.measured(settings.kino, "train", *words, "-o", settings.new_folder(), "--json")


def row_of(job: Job, settings: Settings) -> dict[str, Cell]:
    root = SHARED_DATA / job.real
    real = root.is_dir() and not settings.smoke
    if not real:
        root = settings.new_folder()
        job.generate(root, settings)
    options = job.options | {"train.keep": "test"} | ({"train.epochs": 1} if settings.smoke else {})
    asked = json.dumps(options | {"device": settings.torch_device, "precision": settings.torch_precision})
    theirs = timing.measured(*timing.peer_program(job.peer), root, settings.new_folder(), asked)
    ours = train(job.config, root, options, settings)
    row: dict[str, Cell] = {"Run": job.name if real else f"{job.name}, generated"}
    row |= {"Epochs": str(options["train.epochs"]), "PyTorch, s": theirs.seconds, "Kino, s": ours.seconds}
    row |= {"Ratio": theirs.seconds / ours.seconds, "PyTorch, MB": theirs.megabytes, "Kino, MB": ours.megabytes}
    scores = [json.loads(done.output)["metrics"][job.metric] for done in (theirs, ours)]
    return row | ({"Their test-selected scores": f"{job.metric} {scores[0]:.1f} and {scores[1]:.1f}"} if real else {})


def whole_runs(settings: Settings) -> Table:
    return Table("Whole runs", [row_of(job, settings) for job in (MOMENTS, ACTIONS) if settings.wants(job.name)])
