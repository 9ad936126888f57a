"""What a whole model sees of a batch's items, and the way of its targets and its decoded labels back to C."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._inputs import as_array
from ._library import allocate, ffi, lib, new_struct, text_of, view

_FIELDS = {"start": np.float64, "end": np.float64, "score": np.float64, "label": np.intc}
_SEGMENT = np.dtype(
    {
        "names": list(_FIELDS),
        "formats": list(_FIELDS.values()),
        "offsets": [ffi.offsetof("kino_segment", name) for name in _FIELDS],
        "itemsize": ffi.sizeof("kino_segment"),
    }
)


class Item:
    """A video, or a window of one, perhaps with a query. While it is decoded it has no labels and no features.

    video, query: the video's name, and the query's sentence or None.
    steps, first: its number of steps, and the step of the video at which it starts.
    labelled: whether it has labels.
    segments, classes: [count, 2] starts and ends in seconds, and the number of each one's class.
    curve: [steps, annotators] scores, such as importance or saliency; or empty.
    features: [steps, width], or empty.
    """

    video: str
    query: str | None
    steps: int
    first: int
    labelled: bool
    segments: NDArray[np.float64]
    classes: NDArray[np.intc]
    curve: NDArray[np.float64]
    features: NDArray[np.float32]

    def __init__(self, item: Any, width: int) -> None:
        self.video = text_of(item.video.id)
        self.query = text_of(item.query.text) if item.query and item.query.text else None
        self.steps, self.first, self.labelled = item.timeline.steps, item.first, bool(item.labels)
        labels = item.labels or ffi.new("kino_labels *")
        segments, curve = view(labels.segments.items, _SEGMENT, labels.segments.count), labels.curve
        self.segments = np.stack([segments["start"], segments["end"]], axis=1)
        self.classes = segments["label"].copy()
        self.curve = view(curve.values, np.float64, curve.steps if curve.values else 0, curve.annotators).copy()
        self.features = view(item.features, np.float32, self.steps if item.features else 0, width).copy()
        self._timeline = ffi.new("kino_timeline *", item.timeline)

    def _mapped(self, function: Any, values: ArrayLike) -> NDArray[np.float64]:
        array = np.asarray(values, np.float64)
        return np.array([function(self._timeline, each) for each in array.ravel().tolist()]).reshape(array.shape)

    def position_at(self, seconds: ArrayLike) -> NDArray[np.float64]:
        """The positions of these times. A position counts the item's steps from 0, and need not be whole."""
        return self._mapped(lib.kino_position_at, seconds)

    def seconds_at(self, positions: ArrayLike) -> NDArray[np.float64]:
        """The times of these positions, in seconds."""
        return self._mapped(lib.kino_seconds_at, positions)


@dataclass(frozen=True, eq=False)
class Labels:
    """What a model decodes: segments, a curve, or both.

    segments: rows of (start, end, score) in seconds, with a class's number as a fourth column if the model classifies.
    curve: a score for each step, such as its importance or its saliency.
    """

    segments: ArrayLike = ()
    curve: ArrayLike | None = None


def copy_segments(rows: NDArray[np.float64], arena: Any) -> Any:
    """The kino_segments of rows of (start, end, score, label)."""
    memory = allocate(arena, "kino_segment", len(rows))
    segments = view(memory, _SEGMENT, len(rows))
    for column, name in enumerate(_FIELDS):
        segments[name] = rows[:, column]
    return memory


def labels_to_c(labels: Labels, steps: int, classes: int, arena: Any) -> Any:
    """`classes` is 0 unless the model classifies."""
    if not isinstance(labels, Labels):
        raise TypeError(f"decoding must return kino.Labels, not {type(labels).__name__}")
    rows = np.asarray(labels.segments, np.float64)
    width = 4 if classes else 3
    if rows.size and (rows.ndim != 2 or rows.shape[1] != width):
        raise ValueError(f"the decoded segments must be [count, {width}], not {list(rows.shape)}")
    rows = rows.reshape(-1, width)
    if not np.isfinite(rows).all() or (rows[:, 1] < rows[:, 0]).any():
        raise ValueError("a decoded segment is not finite, or ends before it starts")
    if classes and not np.isin(rows[:, 3], range(classes)).all():
        raise ValueError(f"a decoded segment's class is not one of 0 to {classes - 1}")
    rows = rows if classes else np.c_[rows, np.full(len(rows), -1)]
    found: dict[str, Any] = {"segments": [copy_segments(rows, arena), len(rows), len(rows)]}
    if labels.curve is not None:
        curve = np.asarray(labels.curve, np.float64)
        if curve.shape not in ((steps,), (steps, 1)) or not np.isfinite(curve).all():
            raise ValueError(f"the decoded curve must be {steps} finite values; its shape is {list(curve.shape)}")
        memory = allocate(arena, "double", steps)
        view(memory, np.float64, steps)[:] = curve.ravel()
        found["curve"] = {"values": memory, "steps": steps, "annotators": 1}
    return new_struct("kino_labels", found)


def fill_target(batch: Any, prefix: str, name: str, items: Sequence[Item], given: Sequence[Mapping[str, Any]]) -> None:
    """Lays the items' arrays of that name one after another, or pads each to the length that all items have."""
    key = (prefix + name).encode()
    shape = lib.kino_shape_of(lib.kino_batch_input(batch, key))
    by_steps = shape.offsets and shape.offsets == lib.kino_batch_input(batch, f"{prefix}offsets".encode())
    memory = view(lib.kino_batch_floats(batch, key), np.float32, shape.rows, shape.width)
    memory[:] = 0
    row = 0
    for item, arrays in zip(items, given):
        if name not in arrays:
            raise ValueError(f"the loss reads the target {name!r}, but `targets` gives only {sorted(arrays)}")
        values = as_array(arrays[name])
        rows = values if values.ndim == 2 else values.reshape(-1, 1) if shape.width == 1 else values.reshape(1, -1)
        if shape.length:
            counts = {shape.length, item.steps} if item.steps < shape.length else {shape.length}
        else:
            counts = {item.steps} if by_steps else {min(len(rows), shape.longest)}
        if len(rows) not in counts or rows.shape[1] != shape.width:
            wanted = f"[{min(counts)}, {shape.width}]"
            raise ValueError(f"the target {name!r} of {item.video} must be {wanted}, not {list(values.shape)}")
        memory[row : row + len(rows)] = rows
        row += shape.length or len(rows)
