"""Clocks, processes, and contenders that take turns."""

import concurrent.futures
import dataclasses
import multiprocessing
import pathlib
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True)
class Finished:
    seconds: float
    megabytes: float
    output: str


def run(*words: object) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)}\nended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def measured(*words: object) -> Finished:
    """GNU time reports the peak memory, since Linux counts this process's own into that of a direct child."""
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        output = run("time", "--format=%M", f"--output={report.name}", *words)
        return Finished(time.perf_counter() - started, int(report.read()) * 1024 / 1e6, output)


def peer_program(name: str) -> list[str]:
    return [sys.executable, "-m", f"suite.peer_runs.{name}"]


def own_peak_megabytes() -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def isolated(job: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """In a fresh process, whose memory and threads are its own."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *args, **kwargs).result()


def seconds_of(job: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs) -> float:
    started = time.perf_counter()
    job(*args, **kwargs)
    return time.perf_counter() - started


def take_turns(contenders: Mapping[str, Callable[[], float]], rounds: int, patience: float) -> dict[str, float]:
    """Each contender's median over the rounds. No round starts after `patience` seconds."""
    figures: dict[str, list[float]] = {name: [] for name in contenders}
    end = time.perf_counter() + patience
    for _ in range(rounds):
        for name, contender in contenders.items():
            figures[name].append(contender())
        if time.perf_counter() > end:
            break
    return {name: statistics.median(values) for name, values in figures.items()}
