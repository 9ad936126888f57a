"""How Kino's time and memory grow with ten times the videos, their length, or the datasets of one HDF5 file."""

import functools
import json
import pathlib
from collections.abc import Callable

from suite import datasets, runs, search, timing
from suite.settings import Settings
from suite.table import Cell, Table

# Each makes its data with so many times the videos and the length, and runs one command on it.
Job = Callable[[int, int, Settings], timing.Finished]
CHANNELS = 32
NARROW_VRAG: dict[str, object] = {"model.hidden": 64, "model.keys": 64, "model.embedding": 128}
SHORT_DETECTION: dict[str, object] = {"train.epochs": 1, "train.warmup_epochs": 0}
SELF_TRAINING: dict[str, object] = {"data.labelled_fraction": 0.5, "train.self_training": "true"}


def actions(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.actions(root, settings.scaled(8) * videos, 600 * length, settings.seed)
    return runs.train(runs.ACTIONS.config, root, runs.ACTIONS.options, settings)


def moments(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.moments(root, settings.scaled(150) * videos, 15 * length, settings.seed)
    return runs.train(runs.MOMENTS.config, root, runs.MOMENTS.options | {"train.epochs": 1}, settings)


def moments_by_qd_detr(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.moments(root, settings.scaled(150) * videos, 15 * length, settings.seed)
    options = runs.MOMENTS.options | {"train.epochs": 1, "model.network": "qd-detr"}
    return runs.train(runs.MOMENTS.config, root, options, settings)


def events(videos: int, length: int, settings: Settings) -> pathlib.Path:
    root = settings.new_folder()
    datasets.events(root, 20 * videos, 600 * length, settings.seed)
    return root


def detections(options: dict[str, object], videos: int, length: int, settings: Settings) -> timing.Finished:
    root = events(videos, length, settings)
    return runs.train("detection/own-data.yaml", root, SHORT_DETECTION | options, settings)


@functools.cache
def tuned_sweep(videos: int, length: int, settings: Settings) -> tuple[timing.Finished, timing.Finished]:
    """Two rows of four trials and two seeds; and the same command again, which has nothing to run."""
    root = events(videos, length, settings)
    table = SHORT_DETECTION | {"base": "detection/own-data", "columns": ["mAP"], "seeds": 2, "data.held_out": 0.2}
    table |= {"tune": {"trials": 4, "train.lr": "log 1e-3..1e-2"}}
    table |= {"rows": [{"name": blocks, "model.blocks": blocks} for blocks in ("transformer", "conv")]}
    (root / "table.yaml").write_text(json.dumps(table))
    words = [root / "table.yaml", f"data.root={root}", *settings.machine_options, "-o", settings.new_folder()]
    return timing.measured(settings.kino, "sweep", *words), timing.measured(settings.kino, "sweep", *words)


def summaries(network: str, videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.summaries(root, settings.scaled(8) * videos, 300 * length, 256, settings.seed)
    options: dict[str, object] = {"data.width": 256, "data.rate": 2, "model.hidden": 256, "train.epochs": 1}
    return runs.train("summarization/own-data.yaml", root, options | {"model.network": network}, settings)


@functools.cache
def narrow_vrag(settings: Settings) -> pathlib.Path:
    return search.trained_vrag(CHANNELS, NARROW_VRAG, settings)


def library(videos: int, frames: int, settings: Settings) -> pathlib.Path:
    path = settings.new_folder() / "library.h5"
    datasets.regions(path, videos, frames, CHANNELS, settings.seed)
    return path


def index(count: int, frames: int, videos: int, length: int, settings: Settings) -> timing.Finished:
    path = library(settings.scaled(count) * videos, frames * length, settings)
    return timing.measured(settings.kino, "index", narrow_vrag(settings), path, "-o", settings.new_folder())


def inspect(videos: int, length: int, settings: Settings) -> timing.Finished:
    path = library(settings.scaled(2000) * videos, 3 * length, settings)
    return timing.measured(settings.kino, "inspect", "--all", path)


# A job, and the names of the axes on which it is grown: the number of videos, and their length.
JOBS: dict[str, tuple[Job, str | None, str | None]] = {
    "An epoch of BMN, and its scores": (actions, "videos", "length"),
    "An epoch of UniVTG, and its scores": (moments, "videos", "length"),
    "An epoch of QD-DETR, and its scores": (moments_by_qd_detr, "videos", "length"),
    "An epoch of VASNet, and its scores": (functools.partial(summaries, "vasnet"), "videos", "length"),
    "An epoch of PGL-SUM, and its scores": (functools.partial(summaries, "pgl-sum"), "videos", "length"),
    "An epoch of ActionFormer, and its scores": (functools.partial(detections, {}), "videos", "length"),
    "The same with self-training": (functools.partial(detections, SELF_TRAINING), "videos", "length"),
    "A sweep that tunes it": (lambda *sizes: tuned_sweep(*sizes)[0], "videos", None),
    "That sweep again, with nothing to run": (lambda *sizes: tuned_sweep(*sizes)[1], "videos", None),
    "`kino index`, long videos": (functools.partial(index, 20, 400), None, "length"),
    "`kino index`, short videos": (functools.partial(index, 2000, 3), "datasets", None),
    "`kino inspect --all`": (inspect, "datasets", None),
}


def row_of(name: str, axis: str, base: timing.Finished, grown: timing.Finished) -> dict[str, Cell]:
    row: dict[str, Cell] = {"Job": name, "10x the": axis, "Then, s": grown.seconds, "Then, MB": grown.megabytes}
    return row | {"Time grew": grown.seconds / base.seconds, "Memory grew": grown.megabytes / base.megabytes}


def tenfold(settings: Settings) -> Table:
    table = Table("Growth")
    for name, (job, by_count, by_length) in JOBS.items():
        if settings.wants(name):
            base = job(1, 1, settings)
            table.rows += [row_of(name, by_count, base, job(10, 1, settings))] if by_count else []
            table.rows += [row_of(name, by_length, base, job(1, 10, settings))] if by_length else []
    return table
