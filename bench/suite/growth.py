"""How Kino's time and memory grow with ten times the videos, their length, or the datasets of one HDF5 file."""

import functools
import pathlib
from collections.abc import Callable

from suite import datasets, runs, search, timing
from suite.settings import Settings
from suite.table import Cell, Table

# Each makes its data with so many times the videos and the length, and runs one command on it.
Job = Callable[[int, int, Settings], timing.Finished]
CHANNELS = 32
NARROW_VRAG: dict[str, object] = {"model.hidden": 64, "model.keys": 64, "model.embedding": 128}


def actions(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.actions(root, settings.scaled(8) * videos, 600 * length, settings.seed)
    return runs.train(runs.ACTIONS.config, root, runs.ACTIONS.options, settings)


def moments(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.moments(root, settings.scaled(150) * videos, 15 * length, settings.seed)
    return runs.train(runs.MOMENTS.config, root, runs.MOMENTS.options | {"train.epochs": 1}, settings)


def summaries(videos: int, length: int, settings: Settings) -> timing.Finished:
    root = settings.new_folder()
    datasets.summaries(root, settings.scaled(8) * videos, 300 * length, 256, settings.seed)
    options: dict[str, object] = {"data.width": 256, "data.rate": 2, "model.hidden": 256, "train.epochs": 1}
    return runs.train("summarization/own-data.yaml", root, options, settings)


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
    "An epoch of VASNet, and its scores": (summaries, "videos", "length"),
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
