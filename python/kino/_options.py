"""A Python model's arguments as a table of options, and the fingerprint of its code."""

import dataclasses
import functools
import hashlib
import inspect
import os
import sysconfig
import typing
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from ._inputs import option_text
from ._library import FOLDER, allocate, c_text, checked, ffi, lib, text_of

SLOT = 8  # bytes of the struct for each option
_TYPES = {
    bool: (lib.KINO_OPTION_BOOL, "bool"),
    int: (lib.KINO_OPTION_INT, "int"),
    float: (lib.KINO_OPTION_REAL, "double"),
    str: (lib.KINO_OPTION_TEXT, "char *"),
}


@dataclasses.dataclass(frozen=True)
class Option:
    """More about an argument of a model: `hidden: Annotated[int, kino.Option("width", "[1, 4096]")] = 128`.

    Trained weights fit one value alone of an option that `fixes_weights`; by default, of any that is not a float.
    """

    help: str = ""
    range: str | None = None
    fixes_weights: bool | None = None


class Argument:
    """One option: model.NAME."""

    def __init__(self, name: str, hint: Any, default: Any) -> None:
        self.name, self.default = name, default
        hint, *more = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
        self.about = next((each for each in more if isinstance(each, Option)), Option())
        self.choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
        self.type = type(default) if hint is None else hint
        if not self.choices and self.type not in _TYPES:
            raise TypeError(f"model.{name}: an option is a bool, an int, a float, a str or a Literal, not {self.type}")

    def describe(self, row: Any, arena: Any) -> None:
        """Fills a kino_option, but for its offset."""
        sentence = (self.about.help or "An argument of the model").removesuffix(".") + "."
        row.name, row.help = c_text(arena, self.name), c_text(arena, sentence)
        row.type = lib.KINO_OPTION_CHOICE if self.choices else _TYPES[self.type][0]
        row.fixes_weights = self.type is not float if self.about.fixes_weights is None else self.about.fixes_weights
        if self.choices:
            row.choices = c_text(arena, "|".join(map(option_text, self.choices)))
        if self.about.range:
            row.range = c_text(arena, self.about.range)
        if self.default is not inspect.Parameter.empty:
            row.preset = c_text(arena, option_text(self.default))
            checked(lib.kino_option_set, row, row.preset, ffi.new("char[]", SLOT), arena)

    def value_at(self, address: Any) -> Any:
        if self.choices:
            return self.choices[ffi.cast("unsigned *", address)[0]]
        value = ffi.cast(f"{_TYPES[self.type][1]} *", address)[0]
        return text_of(value) if self.type is str else value


def arguments_of_function(function: Callable[..., Any]) -> list[Argument]:
    """All but the first, which is a tensor."""
    hints = typing.get_type_hints(function, include_extras=True)
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return [Argument(each.name, hints.get(each.name), each.default) for each in parameters]


def arguments_of_class(kind: type, base: type) -> list[Argument]:
    """The attributes that are annotated below `base`."""
    hints = typing.get_type_hints(kind, include_extras=True)
    owners = [each for each in reversed(kind.__mro__) if each not in base.__mro__]
    names = dict.fromkeys(name for owner in owners for name in inspect.get_annotations(owner))
    options = [name for name in names if typing.get_origin(hints[name]) is not ClassVar]
    return [Argument(name, hints[name], getattr(kind, name, inspect.Parameter.empty)) for name in options]


def option_table(arguments: Sequence[Argument], arena: Any) -> Any:
    """Their kino_options, with the one that stands for the code after them. Each has a slot of the struct."""
    about = Option("The fingerprint of the model's Python code.", fixes_weights=False)
    rows = allocate(arena, "kino_option", len(arguments) + 2)
    for place, argument in enumerate([*arguments, Argument("source", Annotated[str, about], "")]):
        try:
            argument.describe(rows + place, arena)
        except Exception as cause:
            raise ValueError(f"model.{argument.name}: its default: {cause}") from None
        rows[place].offset = place * SLOT
    rows[len(arguments)].names_code = True
    return rows


_INSTALLED = (str(FOLDER), *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


def _describe_code(code: CodeType, names: dict[str, None]) -> Iterator[object]:
    yield code.co_code, code.co_names
    names.update(dict.fromkeys(code.co_names))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, names)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


class _Fingerprint:
    """Of code as it is loaded, with the user's own functions, classes and plain values that it names."""

    def __init__(self, homes: set[str]) -> None:
        self.digest, self.homes = hashlib.sha256(), homes
        self.seen: dict[int, object] = {}

    def is_own(self, module: ModuleType | None) -> bool:
        """Installed packages are not, but for the model's own."""
        if module is None or module.__name__.partition(".")[0] in self.homes:
            return True
        path = getattr(module, "__file__", None)
        return path is not None and not os.path.abspath(path).startswith(_INSTALLED)

    def add(self, value: Any, names: Sequence[str] = ()) -> None:
        """Of a module, only the attributes with those names count."""
        if isinstance(value, (int, float, str, bytes, range, np.generic, type(None))):
            self.digest.update(repr(value).encode())
        elif isinstance(value, np.ndarray):
            self.digest.update(repr((value.shape, value.dtype)).encode() + value.tobytes())
        elif (key := hash((id(value), tuple(names) if isinstance(value, ModuleType) else ()))) not in self.seen:
            self.seen[key] = value
            for part in self.parts_of(value, names):
                self.add(part, names)

    def parts_of(self, value: Any, names: Sequence[str]) -> list[Any]:
        if isinstance(value, (list, tuple)):
            return [len(value), *value]
        if isinstance(value, dict):
            return [*value, *value.values()]
        if isinstance(value, (set, frozenset)):
            return sorted(map(repr, value))
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, ModuleType):
            return [vars(value)[name] for name in names if name in vars(value)] if self.is_own(value) else []
        if isinstance(value, (FunctionType, type)) and not self.is_own(inspect.getmodule(value)):
            return [value.__qualname__, getattr(value, "__wrapped__", None)]
        if isinstance(value, FunctionType):
            self.add_function(value)
            return []
        if isinstance(value, type):
            members = {name: each for name, each in vars(value).items() if callable(each) or not name.startswith("__")}
            return [members, value.__bases__]
        if dataclasses.is_dataclass(value) or self.is_own(inspect.getmodule(type(value))):
            return [type(value), getattr(value, "__dict__", None)]
        return [getattr(value, "__wrapped__", None), getattr(value, "__name__", None)]

    def add_function(self, function: FunctionType) -> None:
        names: dict[str, None] = {}
        self.digest.update(repr(list(_describe_code(function.__code__, names))).encode())
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        named = [function.__globals__[name] for name in names if name in function.__globals__]
        self.add([function.__defaults__, function.__kwdefaults__, cells, named], list(names))


def fingerprint(*code: Any) -> str:
    result = _Fingerprint({each.__module__.partition(".")[0] for each in code if callable(each)})
    result.add(code)
    return result.digest.hexdigest()[:16]
