"""Tensors, and the passage of an op's arguments to C while a model's function records its graph."""

from __future__ import annotations

import numbers
import operator
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _calls, ops
from ._inputs import as_array
from ._library import FOLDER, Error, allocate, c_text, ffi, lib, new_struct, text_of, view


@dataclass(eq=False)
class Recording:
    """One run of one of a model's functions. Its tensors are of no use after it."""

    graph: Any
    context: Any = None  # the kino_model_context, which only a whole model has
    targets: set[str] | None = None  # that the model has named

    @property
    def arena(self) -> Any:
        return lib.kino_graph_arena(self.graph)

    def input_name(self, name: str) -> Any:
        return c_text(self.arena, input_prefix(self.context) + name)

    def keep(self, callback: Any) -> Any:
        """For as long as the graph lasts."""
        address = int(ffi.cast("uintptr_t", callback))
        _kept[address] = callback
        lib.kino_defer(self.arena, _release, ffi.cast("void *", address))
        return callback


_thread = threading.local()
_kept: dict[int, Any] = {}
_release = ffi.callback("void(void *)", lambda address: _kept.__delitem__(int(ffi.cast("uintptr_t", address))))


def input_prefix(context: Any) -> str:
    return text_of(context.batch.prefix) if context.batch.prefix else ""


def current() -> Recording:
    now: Recording | None = getattr(_thread, "recording", None)
    if now is None:
        raise Error("ops can be called only while Kino records a model's network or its loss")
    return now


@contextmanager
def _recording(now: Recording) -> Iterator[None]:
    before, _thread.recording = getattr(_thread, "recording", None), now
    try:
        with _calls.inside_call():
            yield
    finally:
        _thread.recording = before


def _users_line(frames: traceback.StackSummary) -> str:
    """The innermost place outside this package, as the start of a message."""
    places = [f"{each.filename}:{each.lineno}: " for each in frames if not each.filename.startswith(f"{FOLDER}/")]
    return "".join(places[-1:])


def record_function(now: Recording, function: Callable[[], Any]) -> list[Any]:
    """Runs users' code, and gives C's pointers to the tensors that it returns. An exception poisons the graph."""
    if lib.kino_graph_error(now.graph):
        return [lib.kino_reject(now.graph, b"")]
    try:
        with _recording(now):
            returned = function()
            results = returned if isinstance(returned, (tuple, list)) else [returned]
            if not results or not all(isinstance(result, Tensor) for result in results):
                raise TypeError(f"a model's network and its loss must return tensors, not {returned!r}")
            return [result.pointer for result in results]
    except BaseException as failure:
        _calls.report_failure(failure)
        message = f"{_users_line(traceback.extract_tb(failure.__traceback__))}{type(failure).__name__}: {failure}"
        return [lib.kino_reject(now.graph, b"%s", c_text(now.arena, message.replace("\0", "")))]


class Tensor:
    """A matrix [rows, width] in a graph, whose rows belong to items, usually videos. It has no values yet.

    It has + - * / ** and @, abs, > and <, which give 1 or 0, and x[:, a:b] for columns.
    """

    __array_ufunc__ = None  # so that NumPy's scalars leave the arithmetic to us

    def __init__(self, pointer: Any) -> None:
        self._pointer, self._recording = pointer, current()

    @property
    def pointer(self) -> Any:
        if self._recording is not getattr(_thread, "recording", None):
            raise Error("this tensor is from an earlier call; return it, or find it with kino.name and kino.named")
        return self._pointer

    @property
    def width(self) -> int:
        return int(lib.kino_width(self.pointer))

    @property
    def shape(self) -> ops.Shape:
        shape: ops.Shape = record("kino_shape_of", self)
        return shape

    def __repr__(self) -> str:
        live = self._recording is getattr(_thread, "recording", None)
        return f"<kino.Tensor {text_of(lib.kino_describe(self._pointer)) if live else 'of an earlier call'}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a tensor has no value while it is recorded; choose with kino.where, not with `if`")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("tensors have > and <, but not == or !=")

    __hash__ = object.__hash__

    def __add__(self, other: Tensor | float) -> Tensor:
        return ops.add(self, other) if isinstance(other, Tensor) else ops.plus(self, other)

    def __sub__(self, other: Tensor | float) -> Tensor:
        return ops.subtract(self, other) if isinstance(other, Tensor) else ops.plus(self, -other)

    def __rsub__(self, other: float) -> Tensor:
        return ops.subtract(other, self)

    def __mul__(self, other: Tensor | float) -> Tensor:
        return ops.multiply(self, other) if isinstance(other, Tensor) else ops.scale(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Tensor | float) -> Tensor:
        return ops.divide(self, other)

    def __rtruediv__(self, other: float) -> Tensor:
        return ops.divide(other, self)

    def __neg__(self) -> Tensor:
        return ops.scale(self, -1)

    def __abs__(self) -> Tensor:
        return ops.abs(self)

    def __pow__(self, exponent: float) -> Tensor:
        """A whole exponent works for any x, and any other for x >= 0."""
        if exponent != int(exponent) or exponent == 0:
            return ops.power(self, exponent)
        if exponent < 0:
            return 1 / self**-exponent
        if exponent == 1:
            return self
        even = ops.square(self ** (exponent // 2))
        return even * self if exponent % 2 else even

    def __matmul__(self, other: Tensor) -> Tensor:
        return ops.matmul(self, other)

    def __gt__(self, other: Tensor | float) -> Tensor:
        return ops.greater(self, other) if isinstance(other, Tensor) else ops.above(self, other)

    def __lt__(self, other: Tensor | float) -> Tensor:
        return ops.greater(other, self) if isinstance(other, Tensor) else ops.below(self, other)

    def __ge__(self, other: Tensor | float) -> Tensor:
        return ops.one_minus(self < other)

    def __le__(self, other: Tensor | float) -> Tensor:
        return ops.one_minus(self > other)

    def __getitem__(self, index: tuple[slice, slice | int]) -> Tensor:
        if isinstance(index, tuple) and len(index) == 2 and index[0] == slice(None):
            chosen = range(self.width)[index[1]]
            chosen = range(chosen, chosen + 1) if isinstance(chosen, int) else chosen
            if chosen.step == 1:
                return ops.columns(self, chosen.start, len(chosen))
        raise TypeError("only columns can be indexed, as x[:, 0] or x[:, 2:4]; kino.shift_time and rows_at move rows")


def _name_of(ctype: Any) -> str:
    return str(ctype.cname.removeprefix("struct "))


def or_null(tensor: Tensor | None) -> Any:
    return ffi.NULL if tensor is None else tensor


def _struct_to_c(value: Any, ctype: Any) -> dict[str, Any]:
    fields = {name: field.type for name, field in ctype.fields}
    if "capacity" in fields:
        items = [_to_c(item, fields["items"].item) for item in value]
        memory = allocate(current().arena, fields["items"].item, len(items))
        memory[0 : len(items)] = items
        return {"items": memory, "count": len(items), "capacity": len(items)}
    if not isinstance(value, (dict, _class_of(ctype))):
        raise TypeError(f"expected a kino.{_class_of(ctype).__name__}, not {value!r}")
    given = value if isinstance(value, dict) else vars(value)
    return {name: _to_c(each, fields[name]) for name, each in given.items() if each is not None}


def _class_of(ctype: Any) -> Any:
    """A struct of named arguments has none, and comes as a dict."""
    return getattr(ops, ctype.cname.removeprefix("kino_").title().replace("_", ""), dict)


def _to_c(value: Any, ctype: Any) -> Any:
    name = _name_of(ctype)
    if isinstance(value, ffi.CData):
        return value
    if name == "kino_graph *":
        return current().graph
    if name == "kino_tensor *":
        if not isinstance(value, (Tensor, numbers.Real)):
            raise TypeError(f"expected a tensor or a number, not {value!r}; kino.constant makes a tensor of an array")
        return value.pointer if isinstance(value, Tensor) else lib.kino_scalar(current().graph, float(value))
    if name == "char *":
        return c_text(current().arena, value)
    if ctype.kind == "enum":
        choices = {choice.removeprefix("KINO_").lower(): number for choice, number in ctype.relements.items()}
        if value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return choices[value]
    if ctype.kind == "function":
        now = current()
        return now.keep(ffi.callback(ctype, lambda x: record_function(now, lambda: value(Tensor(x)))[0]))
    if ctype.kind == "pointer":
        memory = allocate(current().arena, ctype.item)
        memory[0] = _to_c(value, ctype.item)
        return memory
    if ctype.kind == "struct":
        return new_struct(ctype, _struct_to_c(value, ctype))
    if ctype.kind == "array":
        return [_to_c(item, ctype.item) for item in value]
    return float(value) if name in ("float", "double") else bool(value) if name == "_Bool" else operator.index(value)


def _from_c(value: Any, ctype: Any) -> Any:
    if ctype.kind == "pointer" and not value:
        return None
    if _name_of(ctype) == "kino_tensor *":
        return Tensor(value)
    if ctype.kind != "struct":
        return value
    kind = _class_of(ctype)
    known = [(name, field.type) for name, field in ctype.fields if name in kind.__dataclass_fields__]
    return kind(**{name: _from_c(getattr(value, name), field_type) for name, field_type in known})


def record(symbol: str, *arguments: Any) -> Any:
    """Calls an op. C keeps a graph's first mistake until it compiles; here it is raised at the line that made it."""
    function = getattr(lib, symbol)
    signature = ffi.typeof(function)
    result = function(*(_to_c(value, ctype) for value, ctype in zip(arguments, signature.args, strict=True)))
    now = getattr(_thread, "recording", None)
    if now and lib.kino_graph_error(now.graph):
        raise Error(_users_line(traceback.extract_stack()) + text_of(lib.kino_graph_error(now.graph)))
    return _from_c(result, signature.result)


def _tensor(symbol: str, *arguments: Any) -> Tensor:
    tensor: Tensor = record(symbol, *arguments)
    return tensor


def _whole_model(what: str) -> Recording:
    if current().context is None:
        raise Error(f"{what} is for a kino.Model; a network or an added loss finds tensors with kino.named")
    return current()


def constant(values: ArrayLike) -> Tensor:
    """A matrix [rows, width], or one row, that never changes."""
    array = np.ascontiguousarray(np.atleast_2d(as_array(values)), np.float32)
    if array.ndim != 2 or not array.size:
        raise ValueError(f"a constant is a row or a matrix, not of the shape {array.shape}")
    return _tensor("kino_constant", None, ops.matrix(*array.shape), ffi.from_buffer("float[]", array))


def integers(values: ArrayLike, shape: ops.Shape | None = None) -> Tensor:
    """A constant column of whole numbers, for `gather`, `take` and `put`. Each is an item, unless `shape` says more."""
    array = np.ascontiguousarray(as_array(values).astype(np.intc, casting="same_kind").ravel())
    shape = ops.with_width(shape, 1) if shape else ops.matrix(len(array), 1)
    if shape.rows != len(array):
        raise ValueError(f"the shape has {shape.rows} rows, but there are {len(array)} integers")
    return _tensor("kino_integer_constant", None, shape, ffi.from_buffer("int[]", array))


def sine_positions(length: int, width: int) -> NDArray[np.float32]:
    """A table [length, width] of sines and cosines, for `constant`."""
    if length < 1 or width < 2 or width % 2:
        raise ValueError(f"sine positions need a length and an even width, not [{length}, {width}]")
    table = np.empty((length, width), np.float32)
    lib.kino_sine_positions(length, width, ffi.from_buffer("float[]", table))
    return table


def recurrence(videos: int, steps: int) -> ops.Recurrence:
    """For `conv_lstm` and `last_state`, over an item for each frame of videos that all have so many steps."""
    frames = np.arange(videos * steps).reshape(videos, steps)
    now, carried = [integers(column) for column in frames.T], [integers(range(videos))] * steps
    return ops.Recurrence(ops.matrix(frames.size, 1), now, carried, integers(frames[:, -1]))


def tokens() -> Tensor:
    """The features [words, text_width] of each item's query."""
    return _tensor("kino_batch_tokens", _whole_model("kino.tokens").context, None)


def target(name: str, like: Tensor | ops.Shape) -> Tensor:
    """An input of a model's loss, with that shape, which its `targets` fills under this name."""
    now = _whole_model("kino.target")
    if now.targets is None:
        raise Error("kino.target is for a model's `loss`, since there are no targets when it predicts")
    now.targets.add(name)
    return _tensor("kino_input", None, now.input_name(name), like.shape if isinstance(like, Tensor) else like)


def on_host(function: Callable[..., ArrayLike], shape: ops.Shape, *inputs: Tensor) -> Tensor:
    """Runs Python in mid-step, for something like a matching. It has no gradient, and every step waits for it.

    `function` gets each of up to three inputs as a list of its items' arrays, and returns the result's rows.
    """
    if not 1 <= len(inputs) <= 3:
        raise ValueError("kino.on_host takes from one to three inputs")

    def items_of(given: Any) -> list[NDArray[np.float32]]:
        rows = view(given.values, np.float32, given.rows, given.width).copy()
        return [rows[given.starts[item] : given.starts[item + 1]] for item in range(given.items)]

    def compute(_: Any, given: Any, out: Any) -> None:
        with failing_the_call():
            rows = as_array(function(*(items_of(given[i]) for i in range(len(inputs))))).reshape(-1, shape.width)
            view(out, np.float32, shape.rows, shape.width)[: len(rows)] = rows

    callback = current().keep(ffi.callback("void(void *, kino_host_input *, void *)", compute))
    return _tensor("kino_on_host_with", shape, {"compute": callback, "inputs": inputs})


@contextmanager
def failing_the_call() -> Iterator[None]:
    """Around users' code in a function of which C expects no failure."""
    try:
        with _calls.inside_call():
            yield
    except BaseException as failure:
        _calls.report_failure(failure)
        lib.kino_fail_call()
