"""Loads libkino, and passes texts, lists and errors between it and Python."""

import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._ffi import ffi as ffi

FOLDER = Path(__file__).absolute().parent
# Local, so that no other package finds our HDF5 or OpenMP in place of its own.
lib: Any = ffi.dlopen(str(FOLDER / "libkino.so"), ffi.RTLD_NOW | ffi.RTLD_LOCAL)


class Error(Exception):
    """A failure in Kino, with the message that the command would print."""

    __module__ = "kino"


class KinoWarning(UserWarning):
    """A warning that the command would print."""

    __module__ = "kino"


def text_of(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))


version = text_of(lib.kino_version)


@contextmanager
def new_arena() -> Iterator[Any]:
    arena = ffi.new("kino_arena *")
    try:
        yield arena
    finally:
        lib.kino_arena_free(arena)


def allocate(arena: Any, ctype: Any, count: int = 1) -> Any:
    """A pointer to zeroed values of a type, which the arena owns."""
    return ffi.cast(ffi.getctype(ctype, "*"), lib.kino_alloc(arena, count, ffi.sizeof(ctype)))


def new_struct(ctype: Any, fields: dict[str, Any]) -> Any:
    """Its other fields are zero, which cffi does not see to when a callback returns a dict."""
    return ffi.new(ffi.getctype(ctype, "*"), fields)[0]


def c_text(arena: Any, text: str) -> Any:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return lib.kino_copy_text(arena, encoded, len(encoded))


def c_texts(arena: Any, texts: Iterable[str]) -> Any:
    """A kino_strings, with a NULL after its last item."""
    pointers = [c_text(arena, text) for text in texts]
    items = allocate(arena, "char *", len(pointers) + 1)
    items[0 : len(pointers)] = pointers
    return {"items": items, "count": len(pointers), "capacity": len(pointers)}


def until_null(pointers: Any) -> Iterator[Any]:
    place = 0
    while pointers and pointers[place]:
        yield pointers[place]
        place += 1


def view(pointer: Any, dtype: Any, *shape: int) -> NDArray[Any]:
    """C's memory as an array, without a copy."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(ffi.buffer(pointer, size) if size else bytearray(), dtype).reshape(shape)


def free_with(owner: object, arena: Any) -> None:
    """Frees the arena when its owner goes, but not at exit, when a call in another thread may still use it."""
    finalizer: Any = weakref.finalize(owner, lib.kino_arena_free, arena)
    finalizer.atexit = False


def checked(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is its kino_error."""
    error = ffi.new("kino_error *")
    result = function(*arguments, error)
    if not result:
        raise Error(ffi.string(error.message).decode(errors="replace"))
    return result
