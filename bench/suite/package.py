"""The Python package beside the library under it, in CPU time: a model's step, and a scorer that is made once."""

import functools
import importlib
import importlib.util
import json
import resource
import runpy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from suite import datasets, scoring, timing
from suite.settings import ROOT, SHARED_DATA, Settings
from suite.table import Cell, Table


def cpu_seconds_of(job: Callable[..., object], *arguments: object) -> float:
    """Of this process's threads and of its children."""

    def used() -> float:
        own, children = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime

    before = used()
    job(*arguments)
    return used() - before


def row_of(name: str, python: float, native: float) -> dict[str, Cell]:
    return {"Job": name, "From Python, ms": 1e3 * python, "Without it, ms": 1e3 * native, "Ratio": python / native}


def steps(kino: Any, settings: Settings) -> list[dict[str, Cell]]:
    """Loading, saving and scoring cancel in the difference between a long run and a short one."""
    runpy.run_path(str(ROOT / "examples/vasnet.py"))
    root, count = settings.new_folder(), 2 if settings.smoke else 20
    datasets.summaries(root, 4, 470, 1024, settings.seed)
    options = {"data.root": root, "data.width": 1024, "data.rate": 2, "threads": 1, "device": settings.device}
    options |= {"train.epochs": 1, "train.keep": "last"}

    def train(task: str, length: int) -> None:
        run = options | {"task": task, "train.steps_per_epoch": length}
        kino.train("summarization/own-data", settings.new_folder(), run, progress=False)

    def step(task: str) -> float:
        return (cpu_seconds_of(train, task, 3 + count) - cpu_seconds_of(train, task, 3)) / count

    contenders = {task: functools.partial(step, task) for task in ("my_vasnet", "summarization")}
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 9, patience=80)
    return [row_of("A step of VASNet", *times.values())]


def scorer(kino: Any, settings: Settings) -> list[dict[str, Cell]]:
    """The command gets its files unpacked."""
    folder, *names = scoring.REAL["thumos-detection"]
    if not (SHARED_DATA / folder).is_dir():
        return []
    truth, pred = (settings.new_folder() / name.removesuffix(".gz") for name in names)
    for path, name in zip((truth, pred), names):
        path.write_bytes(datasets.read_bytes(SHARED_DATA / folder / name))
    official = json.loads(pred.read_bytes())
    rows = [
        (video, *row["segment"], row["score"], row["label"])
        for video, own in official["results"].items()
        for row in own
    ]
    columns = dict(zip(("video", "start", "end", "score", "label"), map(np.array, zip(*rows))))
    score = kino.Scorer("thumos-detection", truth)
    command = [settings.kino, "score", "thumos-detection", "--truth", truth, "--pred", pred, "--json"]
    assert score(official).metrics == score(columns).metrics == json.loads(timing.run(*command))["metrics"]
    jobs = {"dicts": (score, official), "columns": (score, columns), "command": (timing.run, *command)}
    contenders = {name: functools.partial(cpu_seconds_of, *job) for name, job in jobs.items()}
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 21, patience=30)
    title = f"Scoring {len(rows):,} THUMOS'14 detections, as"
    return [row_of(f"{title} {form}", times[form], times["command"]) for form in ("dicts", "columns")]


def against_native(settings: Settings) -> Table:
    table = Table("From Python")
    if importlib.util.find_spec("kino"):  # a bundle has no package
        kino = importlib.import_module("kino")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", kino.KinoWarning)
            for name, rows in (("vasnet in Python", steps), ("a scorer made once", scorer)):
                table.rows += rows(kino, settings) if settings.wants(name) else []
    return table
