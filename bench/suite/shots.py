"""`kino shots` beside PySceneDetect on real clips: each with a process for every clip, and with one for them all."""

import json
import pathlib

from suite import timing
from suite.settings import SHARED_DATA, Settings
from suite.table import Cell, Table


def kino_seconds(clips: list[pathlib.Path], settings: Settings) -> tuple[float, list[list[int]]]:
    done = timing.measured(settings.kino, "shots", *clips, "--json")
    report = json.loads(done.output)
    return done.seconds, [video["cuts"] for video in report.get("videos", [report])]


def race(clips: list[pathlib.Path], settings: Settings) -> dict[str, float]:
    ours, cuts = kino_seconds(clips, settings)
    theirs = timing.measured(*timing.peer_program("shots"), *clips)
    found = json.loads(theirs.output)
    if cuts != found["cuts"]:
        raise SystemExit(f"the cuts differ in one of {clips}")
    return {"Kino, s": ours, "PySceneDetect, s": theirs.seconds, "The same without its start, s": found["seconds"]}


def row_of(name: str, groups: list[list[pathlib.Path]], settings: Settings) -> dict[str, Cell]:
    races = [race(clips, settings) for clips in groups]
    row: dict[str, Cell] = {"Processes": name}
    return row | {column: sum(times[column] for times in races) for column in races[0]}


def real_clips(settings: Settings) -> Table:
    table = Table("Shots")
    clips = sorted((SHARED_DATA / "video/clips").glob("*"))[: 2 if settings.smoke else None]
    for name, groups in {"one for all clips": [clips], "one for each": [[clip] for clip in clips]}.items():
        if clips and settings.wants(f"shots, {name}"):
            table.rows.append(row_of(name, groups, settings))
    return table
