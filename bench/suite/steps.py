"""The parts that time single steps of the models, with the batch already in memory."""

import concurrent.futures
import dataclasses
import functools
import json
import os
import statistics
import sys
from unittest import mock

from suite import cases, duel, libraries, machine, replay, timing
from suite.cases import Case
from suite.settings import Settings
from suite.table import Cell, Table, shown


def modes_of(settings: Settings, compiled: bool) -> dict[str, str]:
    """PyTorch's modes as bench/peers/run.py names them, and their columns."""
    precision = settings.torch_precision
    modes = {precision: "Eager"}
    if settings.effort == "full" or (compiled and not settings.smoke):
        modes[f"{precision}+compile"] = "Compiled"
        if settings.torch_device == "cuda":
            modes[f"{precision}+compile+graph"] = "One graph"
        if settings.torch_device == "cuda" and precision == "bf16":
            modes["tf32+compile+graph"] = "One graph in TF32"
    return modes


outcomes: dict[tuple[Case, bool, str], replay.Outcome] = {}


def outcome_of(case: Case, modes: dict[str, str], inferring: bool, settings: Settings) -> replay.Outcome:
    """A case that an earlier part has timed in these modes is not timed again."""
    key = case, inferring, settings.device
    if key not in outcomes or set(modes) - set(outcomes[key].peer_seconds):
        with mock.patch.dict(os.environ, libraries.fastest(settings).environment):
            outcomes[key] = timing.isolated(duel.fight, case, tuple(modes), inferring, settings)
    return outcomes[key]


def ratio_with_avx2(case: Case, modes: dict[str, str], inferring: bool, settings: Settings) -> dict[str, Cell]:
    """A column of its own where the processor has more, with both sides held to AVX2."""
    if settings.device != "cpu" or settings.torch_precision != "fp32" or not libraries.has_avx512():
        return {}
    outcome = outcome_of(case, modes, inferring, dataclasses.replace(settings, device="cpu:avx2"))
    return {"Ratio with AVX2": min(outcome.peer_seconds.values()) / outcome.kino_seconds}


def compare(title: str, chosen: list[Case], modes: dict[str, str], inferring: bool, settings: Settings) -> Table:
    table, ratios = Table(title), {}
    for case in chosen:
        if not settings.wants(f"{case.name}, {case.kind}"):
            continue
        outcome = outcome_of(case, modes, inferring, settings)
        best = min(outcome.peer_seconds.values())
        floor = machine.peak(settings).floor_seconds(outcome.work.flops, outcome.work.bytes)
        ratios[case.kind, case.peer] = best / outcome.kino_seconds
        row: dict[str, Cell] = {"Model": f"`{case.name}`", "Size": case.kind}
        row |= {f"{column}, ms": 1e3 * outcome.peer_seconds[mode] for mode, column in modes.items()}
        row |= {"Kino, ms": 1e3 * outcome.kino_seconds, "Ratio": best / outcome.kino_seconds}
        row |= ratio_with_avx2(case, modes, inferring, settings)
        table.rows.append(row | {"Floor, ms": 1e3 * floor, "Ratio at the floor": best / floor})
        print(f"  {shown(row['Kino, ms'])} ms, against {shown(1e3 * best)}", file=sys.stderr, flush=True)
    table.notes += geometric_means(ratios)
    return table


def geometric_means(ratios: dict[tuple[str, str], float]) -> list[str]:
    """At each size that all five papers were timed at."""
    means = [
        f"{shown(statistics.geometric_mean(ratios[kind, peer] for peer in cases.PAPERS))} ({kind})"
        for kind in dict.fromkeys(kind for kind, _ in ratios)
        if all((kind, peer) in ratios for peer in cases.PAPERS)
    ]
    return [f"The geometric mean of the five papers' ratios: {', '.join(means)}."] if means else []


def training(settings: Settings) -> Table:
    return compare("Training steps", cases.at_paper_size(settings), modes_of(settings, True), False, settings)


def inference(settings: Settings) -> Table:
    return compare("Inference", cases.at_paper_size(settings), modes_of(settings, False), True, settings)


def other_shapes(settings: Settings) -> Table:
    chosen = cases.at_other_sizes(settings)
    table = compare("Training steps at other sizes", chosen, modes_of(settings, False), False, settings)
    sizes = {case.name: json.loads(case.changes) for case in chosen if case.kind == "odd"}
    (settings.build / "bench/odd-sizes.json").write_text(json.dumps(sizes) + "\n")
    return table


def memory(settings: Settings) -> Table:
    table = Table("Peak memory of training")
    for case in cases.at_paper_size(settings):
        if settings.wants(f"{case.name}, {case.kind}"):
            outcome = outcome_of(case, {settings.torch_precision: "Eager"}, False, settings)
            ours, theirs = outcome.work.megabytes, outcome.peer_megabytes
            row: dict[str, Cell] = {"Model": f"`{case.name}`", "PyTorch, MB": theirs, "Kino, MB": ours}
            table.rows.append(row | {"Share": ours / theirs, "Weights and moments, MB": outcome.state_megabytes})
    return table


def beside_itself(case: Case, settings: Settings) -> float:
    """A step's time while a second such process takes the same cores."""
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        return max(pool.map(replay.step_seconds, [case] * 2, [settings] * 2))


def threads(settings: Settings) -> Table:
    table = Table("Threads")
    for case in cases.at_paper_size(settings) if settings.torch_device == "cpu" else []:
        if not settings.wants(f"{case.name}, {case.kind}"):
            continue
        duel.dump(case, settings)
        contenders = {
            "one": functools.partial(replay.step_seconds, case, settings, "--threads=1"),
            "two": functools.partial(replay.step_seconds, case, settings, "--threads=2"),
            "all": functools.partial(replay.step_seconds, case, settings),
            "shared": functools.partial(beside_itself, case, settings),
        }
        times = timing.take_turns(contenders, rounds=3 if settings.effort == "full" else 1, patience=60)
        table.rows.append(
            {
                "Model": f"`{case.name}`",
                "One thread, ms": 1e3 * times["one"],
                "Gain from two": times["one"] / times["two"],
                "Gain from all": times["one"] / times["all"],
                "Slowdown of two runs at once": times["shared"] / times["all"],
            }
        )
    return table
