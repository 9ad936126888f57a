"""Features: extracting them from videos, reading them, generating some, and searching an index of them."""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _calls, _commands
from ._inputs import Files, Options, PathLike, flag_words, lend_features, option_words, path_word
from ._library import FOLDER, Error, allocate, c_text, c_texts, checked, ffi, lib, text_of
from ._runs import Run

Paths = PathLike | Sequence[PathLike]


def _path_words(paths: Paths) -> list[str]:
    return [path_word(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]


def demo_data(folder: PathLike, name: str) -> Path:
    """Writes a small generated dataset, as `kino-demo-data FOLDER NAME` does, and returns its root."""
    done = subprocess.run([FOLDER / "demo-data", path_word(folder), name], capture_output=True, check=False, text=True)
    if done.returncode:
        raise Error(done.stderr.strip())
    return Path(path_word(folder), name)


def read_features(
    path: PathLike, videos: Sequence[str] | None = None, *, key: str = ""
) -> dict[str, NDArray[np.float32]]:
    """The features [steps, ...] of those videos, or of all, from any file or folder that training takes."""

    def work(arena: Any) -> dict[str, NDArray[np.float32]]:
        config = allocate(arena, "kino_feature_config")
        config.root, config.key = c_text(arena, ""), c_text(arena, key)
        config.streams = c_texts(arena, [os.path.expanduser(path)])
        ids = ffi.new("kino_strings *", c_texts(arena, videos or []))
        if videos is None:
            checked(lib.kino_features_list, config, arena, ids)
        store = checked(lib.kino_features_open, config, ids[0], arena)
        step = tuple(itertools.takewhile(bool, (lib.kino_features_axis(store, axis) for axis in itertools.count())))
        arrays = {}
        for video in range(ids.count):
            array = np.empty((lib.kino_features_steps(store, video), *step), np.float32)
            checked(lib.kino_features_read, store, video, 0, len(array), ffi.from_buffer("float[]", array))
            arrays[text_of(ids.items[video])] = array
        return arrays

    return _calls.run(work)


@overload
def extract(
    recipe: str, videos: PathLike, options: Options | None = None, *, progress: _calls.Listener = True
) -> NDArray[np.float32]: ...
@overload
def extract(
    recipe: str, videos: Paths, options: Options | None = None, *, output: PathLike, progress: _calls.Listener = True
) -> dict[str, Any]: ...
def extract(
    recipe: str,
    videos: Paths,
    options: Options | None = None,
    *,
    output: PathLike | None = None,
    progress: _calls.Listener = True,
) -> NDArray[np.float32] | dict[str, Any]:
    """The features [steps, width] of one video file, by a recipe of `kino extract`.

    With `output`, an HDF5 file, it adds those of any videos or folders there, and returns the command's report.
    """
    words = ["extract", recipe, *_path_words(videos), *option_words(options), "-o"]
    if output is not None:
        return _commands.call([*words, path_word(output)], progress=progress)
    if len(_path_words(videos)) != 1 or os.path.isdir(_path_words(videos)[0]):
        raise Error("extract: several videos need output=FILE.h5")
    with tempfile.TemporaryDirectory() as folder:
        _commands.call([*words, f"{folder}/features.h5"], progress=progress)
        return next(iter(read_features(f"{folder}/features.h5").values()))


class Index:
    """A folder of embedded videos. Adding to it needs the `run` that embeds them, or "builtin:copies"."""

    def __init__(self, folder: PathLike, run: Run | PathLike | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.run = run.folder if isinstance(run, Run) else run

    def add(
        self,
        videos: Paths | Mapping[str, Any],
        options: Options | None = None,
        *,
        progress: _calls.Listener = True,
        **flags: Any,
    ) -> dict[str, Any]:
        """Embeds videos as `kino index` does: files, folders, or a dict from ids to arrays of features."""
        if self.run is None:
            raise Error(f"{self.folder}: adding videos needs the run that embeds them: kino.Index(folder, run)")
        files: Files = {}
        if not isinstance(videos, Mapping):
            inputs = _path_words(videos)
        elif any("/" in str(name) for name in videos):
            raise ValueError("the id of an array may not contain a slash")
        else:
            inputs = [lend_features(features, str(name), files) for name, features in videos.items()]
        words = [path_word(self.run), *inputs, *option_words(options), *flag_words(flags), "-o", str(self.folder)]
        return _commands.call(["index", *words], files, progress)

    def search(
        self, video: Any = None, query: str | None = None, options: Options | None = None, **flags: Any
    ) -> list[dict[str, Any]]:
        """The best matches of one video, which is a path or an array, or of a sentence. top=N lists more than 10."""
        files: Files = {}
        inputs = [] if video is None else [lend_features(video, "query", files)]
        words = [str(self.folder), *inputs, *option_words(options), *flag_words({"query": query, **flags})]
        answers = _commands.call(["search", *words], files)["answers"]
        if len(answers) != 1:
            raise Error(f"search: takes one video or sentence at a time, not {len(answers)}")
        return list(answers[0]["matches"])
