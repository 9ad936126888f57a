"""Turns Python's values into the words of a command, and its data into files that are lent from memory."""

import csv
import io
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import c_text, ffi, lib

PathLike = str | os.PathLike[str]
Options = Mapping[str, Any]
Files = dict[str, bytes | memoryview]  # by the paths that they are lent under


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def path_word(path: PathLike) -> str:
    text = os.path.expanduser(path)
    return "./" + text if text.startswith("-") else text


def option_text(value: object) -> str:
    """As a user would type it after `key=`."""
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (list, tuple, range, np.ndarray)):
        return "[" + ", ".join(option_text(item) for item in value) + "]"
    return "" if value is None else str(os.fspath(value) if isinstance(value, os.PathLike) else value)


def option_words(options: Options | None, prefix: str = "") -> Iterator[str]:
    """Keys may be dotted or nested: {"train.lr": 0.1} and {"train": {"lr": 0.1}} are the same."""
    for key, value in (options or {}).items():
        if isinstance(value, Mapping):
            yield from option_words(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={option_text(value)}"


def flag_words(flags: Mapping[str, object]) -> Iterator[str]:
    """per_class=True is --per-class, and rate=2 is --rate=2. None and False give no flag."""
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is not None and value is not False:
            yield flag if value is True else f"{flag}={option_text(value)}"


def as_array(values: Any) -> NDArray[Any]:
    """From anything with the buffer protocol, DLPack or __array__. A PyTorch tensor may be on a GPU, or in bf16."""
    if hasattr(values, "detach") and hasattr(values, "cpu"):
        values = values.detach().cpu()
        values = values.float() if "bfloat" in str(values.dtype) else values
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    array = as_array(value)
    if array.dtype == object and not array.ndim:
        raise TypeError(f"a {type(value).__name__} is no number, text, list, dict or array")
    return array.tolist()


def json_bytes(value: object) -> bytes:
    return json.dumps(value, default=_plain, ensure_ascii=False).encode()


def columns_of(data: Any) -> dict[str, NDArray[Any]] | None:
    """Those of a DataFrame or of a dict of arrays, or None for other data.

    A dict of videos' scores is a dict of arrays too, so a table must have a column of texts or a usual heading.
    """
    if hasattr(data, "columns"):
        named_index = any(getattr(getattr(data, "index", None), "names", ()))
        frame = data.reset_index() if named_index else data
        return {str(name): np.asarray(frame[name]) for name in frame.columns}
    if not isinstance(data, Mapping) or not all(_is_column(each) for each in data.values()):
        return None
    if not any(name in ("video", "start", "score") or isinstance(next(iter(data[name]), 0), str) for name in data):
        return None
    columns = {str(name): as_array(values) for name, values in data.items()}
    if len({column.shape for column in columns.values()}) > 1:
        raise ValueError(f"the columns differ in length: { {name: len(each) for name, each in columns.items()} }")
    return columns


def _is_column(values: Any) -> bool:
    if isinstance(values, (str, Mapping)) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        return False
    return not isinstance(next(iter(values), 0), (Mapping, list, tuple))


def lend_data(data: Any, name: str, files: Files, as_json: bool = False) -> str:
    """The path of a truth or of predictions: its own, or one for its CSV or JSON. `as_json` makes rows of columns."""
    if is_path(data):
        return path_word(data)
    columns = columns_of(data)
    rows = zip(*(column.tolist() for column in (columns or {}).values()))
    if columns and not as_json:
        table = io.StringIO()
        csv.writer(table).writerows([columns, *rows])
        path, content = f"<{name}>.csv", table.getvalue().encode()
    else:
        path, content = f"<{name}>.json", json_bytes([dict(zip(columns, row)) for row in rows] if columns else data)
    files[path] = content
    return path


def lend_features(features: Any, name: str, files: Files) -> str:
    """The word for a video: a path, an array [steps, ...], or a tuple of those for several streams."""
    streams = features if isinstance(features, tuple) else (features,)
    paths = []
    for number, stream in enumerate(streams):
        if is_path(stream):
            paths.append(path_word(stream))
            continue
        content = io.BytesIO()
        np.save(content, as_array(stream), allow_pickle=False)
        paths.append(f"<{f'stream {number + 1}' if number else 'array'}>/{name}.npy")
        files[paths[-1]] = content.getbuffer()
    return ",".join(paths)


def lend(files: Files, arena: Any) -> None:
    """The dict must last as long as the arena."""
    for path, content in files.items():
        lib.kino_lend_file(c_text(arena, path), ffi.from_buffer(content), len(content), arena)
