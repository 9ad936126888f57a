"""From the start of a process to its first answer."""

import functools
import json
import sys

import numpy as np

from suite import datasets, runs, timing
from suite.settings import Settings
from suite.table import Cell, Table

STEPS, WIDTH = 470, 1024  # VASNet's at the paper's size


def row_of(name: str, theirs: list[object], ours: list[object], settings: Settings) -> dict[str, Cell]:
    commands = {"PyTorch": theirs, "Kino": ours}
    contenders = {side: functools.partial(timing.seconds_of, timing.run, *words) for side, words in commands.items()}
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 3, patience=20)
    ratio = times["PyTorch"] / times["Kino"]
    return {"Process": name, "PyTorch, ms": 1e3 * times["PyTorch"], "Kino, ms": 1e3 * times["Kino"], "Ratio": ratio}


def idle(name: str, settings: Settings) -> dict[str, Cell]:
    return row_of(name, [sys.executable, "-c", "import torch"], [settings.kino, "--version"], settings)


def summary(name: str, settings: Settings) -> dict[str, Cell]:
    root = settings.new_folder()
    datasets.summaries(root, 4, 90, WIDTH, settings.seed)
    trained = runs.train("summarization/own-data.yaml", root, {"data.rate": 2, "train.max_steps": 1}, settings)
    folder, video = json.loads(trained.output)["folder"], root / "video.npy"
    np.save(video, datasets.shots(np.random.default_rng(settings.seed), STEPS, WIDTH))
    theirs = [*timing.peer_program("summary"), f"{folder}/model.safetensors", video]
    return row_of(name, theirs, [settings.kino, "predict", folder, video, "--json"], settings)


def first_answers(settings: Settings) -> Table:
    jobs = {"Start and exit": idle, "Load VASNet and score one video": summary}
    return Table("Start-up", [job(name, settings) for name, job in jobs.items() if settings.wants(name)])
