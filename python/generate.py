"""Writes the package's generated modules from the public headers.

    python generate.py include PACKAGE_FOLDER

_ffi.py gives cffi every declaration. ops.py has a typed function for each op and layer, with its named arguments as
keywords and its comments as its docstring, and a dataclass for each struct that those take or return.
"""

import keyword
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cffi

# Of graph.h, these serve model code. All of ops.h and layers.h does.
OF_GRAPH = ["matrix", "sequences", "with_width", "with_length", "scalar", "parameter", "name", "output", "named"]
# The first two have Python forms in _graph.py. The others serve C's strings and its pointers to functions.
LEFT_OUT = ["on_host", "recurrence_inputs", "subname", "apply_module"]

COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
PROTOTYPE = re.compile(r"^((?:const )?\w+ \**)(kino_\w+)\(([^;{]*)\);", re.MULTILINE)
SIMPLE = {"_Bool": "bool", "float": "float", "double": "float", "char *": "str", "kino_tensor *": "Tensor"}


def declarations(include: Path) -> str:
    """The headers after the preprocessor, without what cffi knows already or cannot read."""
    headers = sorted(include.glob("kino/*.h"))
    with tempfile.TemporaryDirectory() as empty:
        for header in headers:
            for name in re.findall(r"#include <(\w+\.h)>", header.read_text()):
                Path(empty, name).touch()
        compiler = shlex.split(os.environ.get("CC", "cc"))
        flags = ["-E", "-P", "-nostdinc", f"-I{empty}", f"-I{include}", "-D__attribute__(x)=", "-D_Noreturn="]
        source = "".join(f'#include "kino/{header.name}"\n' for header in headers)
        text = subprocess.run([*compiler, *flags, "-"], input=source, text=True, check=True, stdout=subprocess.PIPE)
    return re.sub(r"^static inline [^{]*\{([^\n]*|.*?^)\}$", "", text.stdout, flags=re.MULTILINE | re.DOTALL)


def prose(comment: str) -> str:
    lines = [re.sub(r"^ \*( |$)", "", line) for line in comment.strip().splitlines()]
    return re.sub(r"\bkino_(\w+)", r"kino.\1", "\n".join(lines)).replace("NULL", "None").strip()


def comments_on(header: str, start: int, end: int) -> list[str]:
    """The last comment that begins a line in a declaration's paragraph, and the one after it on its own line."""
    paragraph = header[header.rfind("\n\n", 0, start) + 1 : start]
    before = [found[1] for found in COMMENT.finditer(paragraph) if paragraph[found.start() - 1] == "\n"]
    after = COMMENT.match(header[end:].lstrip(" "))
    return [prose(comment) for comment in before[-1:] + ([after[1]] if after else [])]


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def docstring(parts: list[str]) -> str:
    text = "\n\n".join(part for part in parts if part).replace("\\", "\\\\")
    return textwrap.indent(f'"""{text}\n"""', "    ")


@dataclass
class Field:
    name: str
    annotation: str
    zero: str

    def declared(self) -> str:
        return f"{python_name(self.name)}: {self.annotation} = {self.zero}"


class Module:
    """The source of ops.py, as it grows."""

    def __init__(self, ffi: Any, headers: str) -> None:
        self.ffi, self.headers = ffi, headers
        self.classes: dict[str, str] = {}
        self.functions: dict[str, str] = {}

    def annotation(self, ctype: Any) -> str | None:
        """None for a type that Python cannot pass, such as an array of unknown length."""
        name = ctype.cname.removeprefix("struct ")
        if name in SIMPLE or ctype.kind == "primitive":
            return SIMPLE.get(name, "int")
        if ctype.kind == "enum":
            return f"Literal{[value.removeprefix('KINO_').lower() for value in ctype.relements]}"
        if ctype.kind == "function":
            takes_a_tensor = [self.annotation(each) for each in (*ctype.args, ctype.result)] == ["Tensor", "Tensor"]
            return "Callable[[Tensor], Tensor]" if takes_a_tensor else None
        if name == "kino_grid *":
            return "object"
        if ctype.kind == "pointer":
            return self.annotation(ctype.item) if ctype.item.kind == "struct" else None
        if ctype.kind == "array":
            return f"Sequence[{self.annotation(ctype.item)}]"
        if ctype.kind != "struct" or not ctype.fields or name == "kino_arena":
            return None
        if [field for field, _ in ctype.fields] == ["items", "count", "capacity"]:
            return f"Sequence[{self.annotation(ctype.fields[0][1].type.item)}]"
        return self.add_class(ctype)

    def fields(self, ctype: Any) -> Iterator[Field]:
        for name, field in ctype.fields:
            annotation = self.annotation(field.type)
            zero = {"bool": "False", "int": "0", "float": "0.0"}.get(annotation or "", "None")
            if annotation:
                yield Field(name, f"{annotation} | None" if zero == "None" else annotation, zero)

    def struct_comments(self, name: str) -> list[str]:
        """The comment above a struct, and then those beside its fields."""
        found = re.search(r"^typedef struct \{\n((?: .*\n)*)\} [\w, ]*\b" + name + r"\b", self.headers, re.MULTILINE)
        assert found, f"{name} is not defined as other structs are"
        notes = []
        for declared, comment in re.findall(r"^ +(.*?);[ ]*/\*(.*)\*/", found[1], re.MULTILINE):
            names = re.findall(r"(\w+)(?:\[\w+\]|\)\(.*\))?(?:,|$)", declared)
            if not re.match(r"const (float|int|void) \*", declared):  # Python has no such field
                notes.append(f"{', '.join(names)}: {prose(comment)}")
        return ["\n".join(comments_on(self.headers, found.start(), found.start())), "\n".join(notes)]

    def add_class(self, ctype: Any) -> str:
        name = str(ctype.cname.removeprefix("kino_").title().replace("_", ""))
        if name not in self.classes:
            fields = "".join(f"    {field.declared()}\n" for field in self.fields(ctype))
            about = docstring([*self.struct_comments(ctype.cname), f"In C: {ctype.cname}."])
            self.classes[name] = f"@dataclass(frozen=True, eq=False)\nclass {name}:\n{about}\n\n{fields}"
        return name

    def add_function(self, prototype: re.Match[str], name: str) -> None:
        """Unless it takes or returns what Python cannot pass."""
        returned, symbol, listed = prototype.groups()
        about = comments_on(prototype.string, prototype.start(), prototype.end())
        parts = [re.fullmatch(r"\s*(.*?)(\w+)", each, re.DOTALL) for each in listed.split(",")]
        if returned.strip() == "void" or not all(parts):
            return
        parameters, passed = [], []
        for type_name, parameter in (part.groups() for part in parts if part):
            ctype = self.ffi.typeof(type_name)
            if type_name.endswith("kino_graph *"):
                passed.append("None")
                continue
            if parameter in ("args", "spec"):
                fields = list(self.fields(ctype))
                parameters += ["*", *(field.declared() for field in fields)]
                passed.append("{" + ", ".join(f'"{each.name}": {python_name(each.name)}' for each in fields) + "}")
                about.append(self.struct_comments(type_name.strip())[1])
                continue
            annotation = self.annotation(ctype)
            if not annotation:
                return
            value = python_name(parameter)
            if annotation == "Tensor" and any(f"None {parameter}" in text for text in about):
                annotation, value = "Tensor | None", f"_graph.or_null({value})"
            elif annotation == "Tensor":
                annotation = "Tensor | float"
            parameters.append(f"{python_name(parameter)}: {annotation}")
            passed.append(value)
        result = self.annotation(self.ffi.typeof(returned))
        if result:
            self.functions[name] = (
                f"def {name}({', '.join(parameters)}) -> {result}:\n{docstring([*about, f'In C: kino_{name}.'])}\n"
                f'    return cast("{result}", _graph.record("{symbol}", {", ".join(passed)}))\n'
            )

    def source(self) -> str:
        opening = textwrap.dedent('''\
            """The ops and the layers, generated from Kino's headers. A keyword that is 0 or None takes its default."""

            from __future__ import annotations

            from collections.abc import Callable, Sequence
            from dataclasses import dataclass
            from typing import TYPE_CHECKING, Literal, cast

            from . import _graph

            if TYPE_CHECKING:
                from ._graph import Tensor
            ''')
        names = f"__all__ = {[*self.classes, *self.functions]}\n"
        return "\n\n".join([opening, names, *self.classes.values(), *self.functions.values()])


def main(include: Path, package: Path) -> None:
    ffi = cffi.FFI()
    ffi.cdef(declarations(include))
    headers = {name: (include / "kino" / name).read_text() for name in ("graph.h", "ops.h", "layers.h")}
    module = Module(ffi, "\n\n".join(headers.values()))
    for file, header in headers.items():
        for prototype in PROTOTYPE.finditer(header):
            name = prototype[2].removeprefix("kino_")
            if f"#define kino_{name.removesuffix('_with')}(" in header:
                name = name.removesuffix("_with")
            if name not in LEFT_OUT and (file != "graph.h" or name in OF_GRAPH):
                module.add_function(prototype, name)
    (package / "ops.py").write_text(module.source())
    ffi.set_source("kino._ffi", None)  # type: ignore[arg-type]
    ffi.emit_python_code(str(package / "_ffi.py"))
    (package / "_ffi.pyi").write_text("from typing import Any\n\nffi: Any\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
