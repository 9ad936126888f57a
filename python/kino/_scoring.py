"""Scores predictions on a benchmark, from files or from memory."""

import html
import json
import math
from collections.abc import Mapping
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _calls
from ._inputs import Files, Options, columns_of, flag_words, is_path, lend, lend_data, option_words
from ._items import copy_segments
from ._library import allocate, c_text, c_texts, checked, ffi, free_with, lib, text_of

# Their predictions are videos' segments in seconds, which can go into Kino's annotations without becoming text.
_OF_SEGMENTS = {"thumos-detection": True, "activitynet-detection": True, "activitynet-proposals": False}


class Result:
    """Figures, and how much of the benchmark stands behind them. `report` is all that `--json` prints."""

    def __init__(self, report: dict[str, Any]) -> None:
        self.report = report

    @property
    def metrics(self) -> dict[str, float]:
        """By name, in the papers' units; NaN where a figure is undefined."""
        return {name: math.nan if value is None else value for name, value in self.report.get("metrics", {}).items()}

    @property
    def coverage(self) -> dict[str, Any]:
        return dict(self.report.get("coverage", {}))

    @property
    def notes(self) -> list[str]:
        return list(self.report.get("notes", []))

    def _summary(self) -> tuple[str, dict[str, str]]:
        metrics, decimals = self.metrics, self.report.get("decimals", 2)
        figures = {name: f"{metrics[name]:.{decimals}f}" for name in self.report.get("main_metrics", [])}
        if not self.coverage:
            return "not scored", figures
        return "{benchmark}, {scored} of {total} {unit}".format(**self.report, **self.coverage), figures

    def __repr__(self) -> str:
        title, figures = self._summary()
        listed = "".join(f", {name} {value}" for name, value in figures.items())
        return f"<kino.{type(self).__name__}: {title}{listed}{''.join('. ' + note.rstrip('.') for note in self.notes)}>"

    def _repr_html_(self) -> str:
        title, figures = self._summary()
        names = "".join(f"<th>{html.escape(name)}</th>" for name in figures)
        values = "".join(f"<td>{value}</td>" for value in figures.values())
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<table><caption>{html.escape(title)}</caption><tr>{names}</tr><tr>{values}</tr></table>{notes}"


class _Segments:
    """Predicted segments, video after video. Making them raises if the data is not plainly that."""

    def __init__(self, pred: Any, with_labels: bool) -> None:
        columns = columns_of(pred)
        if columns:
            ids = columns["video"]
            firsts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
            self.videos, self.counts = ids[firsts].tolist(), np.diff(firsts, append=len(ids)).tolist()
            numbers = [columns["start"], columns["end"], columns["score"]]
            labels = columns["label"].tolist() if with_labels else []
        else:
            results = pred["results"]
            self.videos, self.counts = list(results), [len(rows) for rows in results.values()]
            rows = list(chain.from_iterable(results.values()))
            starts, ends = zip(*map(itemgetter("segment"), rows), strict=True)
            numbers = [np.array(starts), np.array(ends), np.array(list(map(itemgetter("score"), rows)))]
            labels = list(map(itemgetter("label"), rows)) if with_labels else []
        self.classes = {name: number for number, name in enumerate(dict.fromkeys(labels))}
        self.rows: NDArray[np.float64] = np.zeros((sum(self.counts), 4))
        self.rows[:, :3] = np.stack(numbers, axis=1, casting="same_kind", dtype=np.float64)
        self.rows[:, 3] = np.fromiter(map(self.classes.__getitem__, labels), float) if with_labels else 0
        names = [*self.videos, *self.classes]
        plain_names = all(isinstance(name, str) and name and name == name.strip() for name in names)
        each_once = len(set(self.videos)) == len(self.videos)
        if not (plain_names and each_once and np.isfinite(self.rows).all()):
            raise ValueError("not plain segments")

    def annotations(self, arena: Any) -> Any:
        found = allocate(arena, "kino_annotations")
        found.arena = arena
        for name in self.classes:
            lib.kino_names_add(arena, ffi.addressof(found, "classes"), c_text(arena, name))
        segments = copy_segments(self.rows, arena)
        for video, count in zip(self.videos, self.counts):
            lib.kino_add_video(found, c_text(arena, video)).labels.segments = [segments, count, count]
            segments += count
        return found


def _lend_each(data: Any, name: str, files: Files, as_json: bool = False) -> list[str]:
    several = isinstance(data, tuple) or (isinstance(data, list) and any(is_path(each) for each in data))
    if not several:
        return [lend_data(data, name, files, as_json)]
    return [lend_data(each, f"{name} {number + 1}", files, as_json) for number, each in enumerate(data)]


class Scorer:
    """A benchmark with its truth, which is read once. Call it with predictions.

    The truth and the predictions are each a path, the official JSON as dicts and lists, or columns: a DataFrame or a
    dict of arrays. A tuple holds several parts of a truth. `options` are the benchmark's settings, and other keywords
    are the flags of `kino score`: subset="validation", published=True, interval=True, per_class=True.
    """

    def __init__(self, benchmark: str, truth: Any, options: Options | None = None, **flags: Any) -> None:
        self.benchmark = benchmark.lower()
        self._files: Files = {}
        truths = [f"--truth={path}" for path in _lend_each(truth, "truth", self._files)]
        if not (flags.get("available") is None or is_path(flags["available"])):
            flags["available"] = lend_data(list(flags["available"]), "available", self._files)
        words = [benchmark, *truths, *option_words(options), *flag_words(flags)]
        kept = ffi.new("kino_arena *")
        free_with(self, kept)

        def work(arena: Any) -> Any:
            lend(self._files, arena)
            return checked(lib.kino_open_scorer, c_texts(kept, words), kept)

        self._scorer = _calls.run(work)
        listed = checked(lib.kino_find_benchmark, benchmark.encode())
        self._takes_json_lines = text_of(listed.pred).startswith("JSON lines")

    def _as_segments(self, pred: Any) -> _Segments | None:
        """None leaves the data to the benchmark's reader, which also says what is wrong with it."""
        if self.benchmark not in _OF_SEGMENTS or not (isinstance(pred, Mapping) or hasattr(pred, "columns")):
            return None
        try:
            return _Segments(pred, with_labels=_OF_SEGMENTS[self.benchmark])
        except (LookupError, TypeError, ValueError, AttributeError):
            return None

    def __call__(self, pred: Any) -> Result:
        """With a tuple of two predictions, the second is tested against the first."""
        files = dict(self._files)
        segments = self._as_segments(pred)
        paths = [] if segments else _lend_each(pred, "predictions", files, self._takes_json_lines)

        def work(arena: Any) -> str:
            lend(files, arena)
            if segments:
                return text_of(checked(lib.kino_score_annotations, self._scorer, segments.annotations(arena), arena))
            return text_of(checked(lib.kino_score_files, self._scorer, c_texts(arena, paths), arena))

        return Result(json.loads(_calls.run(work)))


def score(benchmark: str, truth: Any, pred: Any, options: Options | None = None, **flags: Any) -> Result:
    """Scores predictions as `kino score` does. `Scorer` describes the arguments."""
    return Scorer(benchmark, truth, options, **flags)(pred)
