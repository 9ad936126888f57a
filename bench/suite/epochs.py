"""Epochs of `kino train` on ragged files, against as many of the steps that `steps` times with the batch in place."""

import dataclasses
import pathlib
from collections.abc import Callable

from suite import cases, datasets, duel, replay, runs
from suite.settings import Settings
from suite.table import Cell, Table


@dataclasses.dataclass(frozen=True)
class Job:
    case: cases.Case
    config: str
    generate: Callable[[pathlib.Path, Settings], None]  # videos whose mean length is the case's
    options: dict[str, object]
    steps: int  # in an epoch


JOBS = (
    Job(
        cases.Case("vasnet:paper", "paper"),
        "summarization/own-data.yaml",
        lambda folder, settings: datasets.summaries(folder, settings.scaled(52), 470, 1024, settings.seed),
        {"data.width": 1024, "data.rate": 2},
        10_000,
    ),
    Job(
        cases.Case("vrag:paper", "paper"),
        "retrieval/vrag-own-data.yaml",
        lambda folder, settings: datasets.copies(folder, 16 if settings.smoke else 48, 64, 3840, settings.seed),
        {},
        4_000,
    ),
)


def row_of(job: Job, settings: Settings) -> dict[str, Cell]:
    """Loading, saving and scoring cancel in the difference between a run of two epochs and a run of one."""
    root = settings.new_folder()
    job.generate(root, settings)
    steps = 2 if settings.smoke else job.steps

    def seconds(epochs: int, epoch_steps: int) -> float:
        length = {"train.epochs": epochs, "train.steps_per_epoch": epoch_steps, "train.keep": "last"}
        return runs.train(job.config, root, job.options | length, settings).seconds

    epoch = seconds(2, steps) - seconds(1, steps)
    duel.dump(job.case, settings)
    summed = steps * replay.step_seconds(job.case, settings)
    row: dict[str, Cell] = {"Model": f"`{job.case.name}`", "Steps": str(steps), "Their sum, s": summed}
    return row | {"An epoch, s": epoch, "Ratio": epoch / summed, "A whole run of one step, s": seconds(1, 1)}


def against_steps(settings: Settings) -> Table:
    """Only a GPU is fast enough to wait for its batches."""
    jobs = JOBS if settings.torch_device == "cuda" or settings.smoke else ()
    return Table("Epochs against their steps", [row_of(job, settings) for job in jobs if settings.wants(job.case.name)])
