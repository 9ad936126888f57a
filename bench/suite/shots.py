"""`kino shots`, a whole process for each clip, beside PySceneDetect in a Python that has already started."""

import json
import pathlib

from suite import timing
from suite.settings import SHARED_DATA, Settings
from suite.table import Table

CLIPS = SHARED_DATA / "video/clips"


def kino_cuts(clip: pathlib.Path, detector: str, settings: Settings) -> list[int]:
    return json.loads(timing.run(settings.kino, "shots", clip, "--detector", detector, "--json"))["cuts"]


def peer_cuts(clip: pathlib.Path, detector: str) -> list[int]:
    import scenedetect

    kind = {"content": scenedetect.ContentDetector, "adaptive": scenedetect.AdaptiveDetector}[detector]
    return [start.frame_num for start, _ in scenedetect.detect(str(clip), kind())[1:]]


def race(clip: pathlib.Path, detector: str, settings: Settings) -> dict[str, float]:
    cuts: dict[str, list[int]] = {}
    contenders = {
        "Kino": lambda: timing.seconds_of(lambda: cuts.update(ours=kino_cuts(clip, detector, settings))),
        "peer": lambda: timing.seconds_of(lambda: cuts.update(theirs=peer_cuts(clip, detector))),
    }
    times = timing.take_turns(contenders, rounds=3 if settings.effort == "full" else 1, patience=20)
    if cuts["ours"] != cuts["theirs"]:
        raise SystemExit(f"{clip}: the cuts differ: {cuts}")
    return times


def detectors(settings: Settings) -> Table:
    table = Table("Shots")
    clips = sorted(CLIPS.glob("*"))[: 2 if settings.smoke else None]
    for detector in ("content", "adaptive"):
        if not clips or not settings.wants(f"shots, {detector}"):
            continue
        peer_cuts(clips[0], detector)  # loads Python's libraries
        races = [race(clip, detector, settings) for clip in clips]
        ours, theirs = (sum(times[name] for times in races) for name in ("Kino", "peer"))
        table.rows.append(
            {"Detector": detector, "Clips": len(clips), "Kino, s": ours, "PySceneDetect, s": theirs}
            | {"Speed-up": theirs / ours}
        )
    return table
