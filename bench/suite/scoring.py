"""Whole `kino score` processes, beside the time that Python needs only to parse the same files."""

import csv
import functools
import json
import pathlib
from collections.abc import Callable

import numpy as np

from suite import datasets, timing
from suite.settings import SHARED_DATA, Settings
from suite.table import Cell, Table

Files = tuple[pathlib.Path, pathlib.Path]  # the truth and the predictions

REAL = {
    "qvhighlights": ("grounding/qvhighlights", "highlight_val_release.jsonl.gz", "pred_univtg_val.jsonl.gz"),
    "charades": ("grounding/charades", "charades_test.jsonl.gz", "pred_univtg_test.jsonl.gz"),
    "qfvs": ("grounding", "qfvs", "qfvs"),
    "activitynet-detection": ("proposals/activitynet", "validation_gt.json.gz", "sample_detection_prediction.json.gz"),
    "thumos-detection": ("proposals/thumos14", "thumos_gt.json.gz", "small_bmn_detections.json.gz"),
    "thumos-proposals": ("proposals/thumos14", "thumos14_test_groundtruth.csv.gz", "small_bmn_proposals.csv.gz"),
}


@functools.cache
def activitynet(settings: Settings) -> Files:
    """100 unsorted rows for each of the validation set's 4,728 videos, in 200 classes."""
    rng, folder = np.random.default_rng(settings.seed), settings.new_folder()

    def rows(video: int, count: int) -> list[dict]:
        return [
            {"segment": [60 * start, 60 + 60 * end], "score": score, "label": f"class {(video + i % 2) % 200}"}
            for i, (start, end, score) in enumerate(rng.random((count, 3)).tolist())
        ]

    videos = range(settings.scaled(4728))
    truth = {f"video{v}": {"subset": "validation", "annotations": rows(v, 1 + v % 2)} for v in videos}
    (folder / "truth.json").write_text(json.dumps({"database": truth}))
    (folder / "results.json").write_text(json.dumps({"results": {f"video{v}": rows(v, 100) for v in videos}}))
    return folder / "truth.json", folder / "results.json"


def fivr(settings: Settings) -> Files:
    """Scores for all 225,960 videos of FIVR-200K: for 10 of its 100 queries, or at full effort for all."""
    rng, folder = np.random.default_rng(settings.seed), settings.new_folder()
    videos = [f"v{number:010}" for number in rng.permutation(settings.scaled(225_960))]
    queries = videos[: 100 if settings.effort == "full" else 10]
    truth = {}
    for query in queries:
        chosen = [videos[v] for v in rng.choice(len(videos), 125, replace=False)]
        truth[query] = {label: chosen[i::5] for i, label in enumerate(("ND", "DS", "CS", "IS", "DA"))}
    (folder / "truth").mkdir()
    (folder / "truth/annotation.json").write_text(json.dumps(truth))
    (folder / "truth/youtube_ids.txt").write_text("\n".join(videos))
    with (folder / "results.json").open("w") as file:
        for query in queries:
            scores = json.dumps(dict(zip(videos, rng.random(len(videos)).tolist())))
            file.write(f'{"{" if query == queries[0] else ","}"{query}": {scores}')
        file.write("}")
    return folder / "truth", folder / "results.json"


GENERATED: dict[str, Callable[[Settings], Files]] = {
    "activitynet-proposals": activitynet,
    "activitynet-detection": activitynet,
    "fivr": fivr,
}


def parse(*paths: pathlib.Path) -> list[object]:
    parsed: list[object] = []
    for path in filter(pathlib.Path.is_file, paths):
        text = datasets.read_bytes(path).decode()
        if ".csv" in path.suffixes:
            parsed += csv.reader(text.splitlines())
        else:
            parsed += map(json.loads, text.splitlines() if ".jsonl" in path.suffixes else [text])
    return parsed


def row_of(benchmark: str, origin: str, files: Files, settings: Settings) -> dict[str, Cell]:
    command = [settings.kino, "score", benchmark, "--truth", files[0], "--pred", files[1]]
    contenders = {"Kino": functools.partial(timing.seconds_of, timing.run, *command)}
    if files[1].is_file():
        contenders["Python"] = functools.partial(timing.seconds_of, parse, *files)
    megabytes = timing.measured(*command).megabytes
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 7, patience=2)
    row: dict[str, Cell] = {"Benchmark": f"`{benchmark}`", "Predictions": origin, "Kino, ms": 1e3 * times["Kino"]}
    return row | {"Kino, MB": megabytes, "Python's parsing alone, ms": 1e3 * times.get("Python", 0) or None}


def benchmarks(settings: Settings) -> Table:
    table = Table("Scoring")
    for name, (folder, truth, predictions) in REAL.items():
        if (root := SHARED_DATA / folder).is_dir() and settings.wants(name):
            table.rows.append(row_of(name, "real", (root / truth, root / predictions), settings))
    for name, generate in GENERATED.items():
        if settings.wants(f"{name}, generated"):
            table.rows.append(row_of(name, "generated", generate(settings), settings))
    return table
