"""Kino's side of a step: build/replay on a dump of the peer's weights and batch."""

import dataclasses
import json
import pathlib

from suite import timing
from suite.cases import Case
from suite.settings import Settings


@dataclasses.dataclass(frozen=True)
class Work:
    """The least that a step of Kino's plan must do, and the memory in which it does it."""

    flops: float
    bytes: float
    megabytes: float


@dataclasses.dataclass(frozen=True)
class Outcome:
    kino_seconds: float
    peer_seconds: dict[str, float]  # by mode
    work: Work
    peer_megabytes: float
    state_megabytes: float  # of the weights and Adam's two moments, which any implementation holds


def round_seconds(settings: Settings) -> float:
    return {"smoke": 0.05, "usual": 0.4, "full": 2.0}[settings.effort]


def file_of(case: Case, settings: Settings) -> pathlib.Path:
    return settings.scratch / f"{case.peer}-{case.kind}.safetensors"


def command(case: Case, settings: Settings) -> list[object]:
    machine = [f"--{option}" for option in settings.machine_options]
    return [settings.build / "replay", "--json", *machine, file_of(case, settings)]


def step_seconds(case: Case, settings: Settings, *flags: str) -> float:
    return json.loads(timing.run(*command(case, settings), f"--seconds={round_seconds(settings)}", *flags))["ms"] / 1e3


def count_work(case: Case, settings: Settings, *flags: str) -> Work:
    done = timing.measured(*command(case, settings), "--seconds=0", "--profile", *flags)
    ops = json.loads(done.output)["profile"]["ops"]
    return Work(sum(op["least_flops"] for op in ops), sum(op["least_bytes"] for op in ops), done.megabytes)
