"""Trains a run, and asks a trained one for its figures, its answers and its tensors."""

import functools
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _calls, _commands, _models
from ._display import framed
from ._inputs import Files, Options, PathLike, as_array, flag_words, is_path, lend_features, option_words, path_word
from ._library import Error, c_text, c_texts, checked, lib, text_of
from ._scoring import Result


def train(
    config: PathLike, folder: PathLike, options: Options | None = None, *, progress: _calls.Listener = True
) -> "Run":
    """Trains, evaluates and reports, as `kino train CONFIG key=value ... -o FOLDER` does.

    The same call again resumes, and Ctrl-C saves first. `progress` is False for silence, or a function that gets each
    `Progress`; an exception from it stops the run as Ctrl-C does.
    """
    _commands.call(["train", path_word(config), *option_words(options), "-o", path_word(folder)], progress=progress)
    return Run(folder)


def _with_arrays(answer: dict[str, Any]) -> dict[str, Any]:
    return {key: np.array(value) if key in ("scores", "times", "vectors") else value for key, value in answer.items()}


class Run(Result):
    """A run's folder. Its `metrics` are those of its test videos, or the mean of its folds."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).expanduser().absolute()
        try:
            super().__init__(json.loads((self.folder / "run.json").read_bytes()))
        except (OSError, ValueError) as cause:
            raise Error(f"{folder}: is no run: its run.json cannot be read") from cause

    @property
    def folds(self) -> "dict[str, Run]":
        return {name: Run(self.folder / name) for name in self.report.get("folds", {})}

    @property
    def history(self) -> list[dict[str, Any]]:
        """The rows of the log, ready for `pandas.DataFrame`. "of" is "step", "epoch" or a validation's split."""
        if self.folds:
            return [{"fold": name, **row} for name, fold in self.folds.items() for row in fold.history]
        log = self.folder / "metrics.jsonl"
        return [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []

    @property
    def config(self) -> dict[str, Any]:
        """Every option, by its dotted key."""
        definitions = _models.definitions()

        def work(arena: Any) -> str:
            path, tasks = c_text(arena, str(self.folder / "config.yaml")), _models.tasks(definitions, arena)
            return text_of(lib.kino_setup_json(checked(lib.kino_load_setup, path, c_texts(arena, []), tasks, arena)))

        return dict(json.loads(_calls.run(work)))

    @property
    def parameters(self) -> dict[str, int]:
        """The number of parameters in each layer."""
        return {row["layer"]: row["parameters"] for row in self._call("tensors", [])["layers"]}

    def _call(self, command: str, words: list[str], files: Files | None = None, **more: Any) -> dict[str, Any]:
        return _commands.call([command, str(self.folder), *words], files, **more)

    @functools.cached_property
    def _stream_widths(self) -> list[int]:
        return [int(stream.rpartition(":")[2]) for stream in self.config.get("data.streams", [])]

    def _as_streams(self, video: Any) -> Any:
        """A model that treats its streams apart may still be given them side by side, in one array."""
        if is_path(video) or isinstance(video, tuple) or len(self._stream_widths) < 2:
            return video
        array, ends = as_array(video), np.cumsum(self._stream_widths)
        if array.ndim != 2 or array.shape[1] != ends[-1]:
            raise Error(f"the features are {list(array.shape)}, but the streams have the widths {self._stream_widths}")
        return tuple(np.split(array, ends[:-1], axis=1))

    def _ask(self, command: str, video: Any, query: Any, words: list[str]) -> dict[str, Any]:
        files: Files = {}
        words = [lend_features(self._as_streams(video), "video", files), *words]
        if query is not None:
            words += flag_words({"query": query if is_path(query) else lend_features(query, "query", files)})
        return self._call(command, words, files)

    def evaluate(
        self, options: Options | None = None, output: PathLike | None = None, *, progress: _calls.Listener = True
    ) -> Result:
        """Scores the weights again, perhaps on other data, as `kino eval` does."""
        return Result(self._call("eval", [*option_words(options), *flag_words({"output": output})], progress=progress))

    def predict(self, video: Any, query: Any = None, options: Options | None = None, **flags: Any) -> dict[str, Any]:
        """The answer for one video: its summary, moments, highlights, actions or embedding.

        `video` is an array of features [steps, width], a tuple of those for several streams, or a path. `query` is a
        sentence, or its features. Other keywords are the flags of `kino predict`, such as rate=2 or duration=61.5.
        """
        answers = self.predict_all(video, query, options, **flags)
        if len(answers) != 1:
            raise Error(f"predict: there are {len(answers)} answers; predict_all gives them all")
        return answers[0]

    def predict_all(
        self, videos: Any, query: Any = None, options: Options | None = None, **flags: Any
    ) -> list[dict[str, Any]]:
        """The same for a folder or a file of many videos, or a file of many queries."""
        report = self._ask("predict", videos, query, [*option_words(options), *flag_words(flags)])
        return [_with_arrays(answer) for answer in report["answers"]]

    def tensors(
        self,
        features: Any,
        names: list[str] | None = None,
        query: Any = None,
        options: Options | None = None,
        **flags: Any,
    ) -> dict[str, NDArray[np.float32]]:
        """What the model computes for one video, as `kino tensors` saves it: those named, or else all.

        Each is [rows, width], or [windows, rows, width] if the video takes several windows.
        """
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/tensors.npz"
            wanted = [f"--name={name}" for name in ([names] if isinstance(names, str) else names or [])]
            self._ask("tensors", features, query, [*wanted, *option_words(options), *flag_words(flags), "-o", path])
            with np.load(path) as saved:
                return dict(saved)

    def export(self, path: PathLike, options: Options | None = None) -> dict[str, Any]:
        """Writes the weights as a safetensors file with PyTorch's keys, as `kino export` does."""
        return self._call("export", [*option_words(options), "-o", path_word(path)])

    def _repr_html_(self) -> str:
        return page_of(self.folder)


def page_of(folder: Path) -> str:
    """The report of a run or a sweep, made anew without a write to its folder."""
    with tempfile.TemporaryDirectory() as scratch:
        return framed(Path(_commands.call(["report", str(folder), "-o", f"{scratch}/report.html"])["report"]))
