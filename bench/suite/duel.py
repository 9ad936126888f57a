"""One case, timed in PyTorch's modes and in Kino by turns. `fight` runs in a process of its own."""

import argparse
import dataclasses
import functools
import json
import statistics
import time
from collections.abc import Callable
from types import ModuleType

import run as peers
import torch

from suite import replay, timing
from suite.cases import Case
from suite.settings import Settings

Step = Callable[[], None]
SLOW_STEP = 5.0  # seconds; after one so long, a warm-up takes no more


@dataclasses.dataclass
class Contender:
    """One of PyTorch's modes. A GPU is given 10 steps at a time, so that launches overlap as they do in training."""

    step: Step
    device: str
    seconds: float

    def one_step(self) -> float:
        count = 10 if self.device == "cuda" else 1
        started = time.perf_counter()
        for _ in range(count):
            self.step()
        if self.device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - started) / count

    def __call__(self) -> float:
        end = time.perf_counter() + self.seconds
        times = [self.one_step()]
        while time.perf_counter() < end:
            times.append(self.one_step())
        return statistics.median(times)


def inference_step(peer: ModuleType, size: dict, device: str, mode: set[str]) -> Step:
    peers.set_up(mode)
    model = peer.build(size).to(device).eval()
    batch = peers.batch_on(device, peer, size)

    def outputs() -> dict:
        with peers.autocast(device, mode):
            return peer.outputs(model, batch)

    forward = torch.compile(outputs) if "compile" in mode else outputs

    def step() -> None:
        with torch.no_grad():
            forward()

    return peers.captured(step) if "graph" in mode else step


def dump(case: Case, settings: Settings) -> None:
    path = replay.file_of(case, settings)
    if not path.exists():
        changes = json.loads(case.changes)
        peers.dump_peer(argparse.Namespace(peer=case.peer, set=changes, seed=0, inputs_only=True, out=path))


def fight(case: Case, modes: tuple[str, ...], inferring: bool, settings: Settings) -> replay.Outcome:
    """PyTorch's memory is read after its first mode's warm-up, before the compiler or the dump add to it."""
    peer, size = peers.load(case.peer, "paper", json.loads(case.changes))
    make = inference_step if inferring else peers.make_step
    seconds = replay.round_seconds(settings)
    contenders: dict[str, Callable[[], float]] = {}
    megabytes = 0.0
    for mode in modes:
        step = make(peer, size, settings.torch_device, set(mode.split("+")))
        contenders[mode] = Contender(step, settings.torch_device, seconds)
        if timing.seconds_of(step) < SLOW_STEP:
            contenders[mode]()
        megabytes = megabytes or timing.own_peak_megabytes()
    dump(case, settings)
    flags = ["--infer"] if inferring else []
    counted = replay.count_work(case, settings, *flags)
    contenders["Kino"] = functools.partial(replay.step_seconds, case, settings, *flags)
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 3, patience=15)
    state = sum(weight.nbytes * (3 if weight.requires_grad else 1) for weight in peer.build(size).parameters())
    return replay.Outcome(times.pop("Kino"), times, counted, megabytes, state / 1e6)
