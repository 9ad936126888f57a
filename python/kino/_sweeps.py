"""Runs an ablation table, and reads its figures."""

import importlib
import json
import math
import os
import re
import signal
import subprocess
import sys
import traceback
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from . import _calls, _commands, _models
from ._inputs import Files, Options, PathLike, flag_words, json_bytes, option_words, path_word
from ._library import Error
from ._runs import Run, page_of

# In the working folder, from which the table's relative paths then start.
_TABLE = "./<table>.yaml"


class Table:
    """A sweep's folder. `report` is its table.json, with each seed's figures and the intervals."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).expanduser().absolute()
        try:
            self.report: dict[str, Any] = json.loads((self.folder / "table.json").read_bytes())
        except (OSError, ValueError) as cause:
            raise Error(f"{folder}: is no sweep: its table.json cannot be read") from cause

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each row's name, and each column's mean and deviation over the seeds, ready for `pandas.DataFrame`."""
        headings = [f"{column['benchmark']} {column['name']}".strip() for column in self.report["columns"]]
        rows = []
        for row in self.report["rows"]:
            figures = {"name": row["name"]}
            for heading, cell in zip(headings, row["cells"]):
                for name, value in ((heading, cell["mean"]), (f"{heading} sd", cell["deviation"])):
                    figures[name] = math.nan if value is None else value
            rows.append(figures)
        return rows

    def runs(self, name: str) -> list[Run]:
        """Those behind the row of that name."""
        row = {row["name"]: row for row in self.report["rows"]}[name]
        return [Run(self.folder / run["folder"]) for run in row["runs"] if run["folder"] and run["result"]]

    def __repr__(self) -> str:
        return (self.folder / "table.md").read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        return page_of(self.folder)


def sweep(
    table: PathLike | Options,
    folder: PathLike,
    options: Options | None = None,
    *,
    progress: _calls.Listener = True,
    **flags: Any,
) -> Table:
    """Trains every row of a table with every seed, as `kino sweep` does. The table is a name, a file or a dict.

    A new Python process runs the rows side by side, if it can import every model. Once a model is defined in a notebook
    or in the main script, they run here instead, one after another. Other keywords are the command's flags: jobs=4.
    """
    files: Files = {}
    if isinstance(table, (str, os.PathLike)):
        subject = path_word(table)
    else:
        subject, files[_TABLE] = _TABLE, json_bytes(table)  # which is YAML too
    words = ["sweep", subject, *option_words(options), *flag_words(flags), "-o", path_word(folder)]
    modules = [_name_to_import(definition.module) for definition in _models.definitions().values()]
    if all(modules) and sys.executable:
        texts = {path: bytes(content).decode() for path, content in files.items()}
        _spawn({"words": words, "files": texts, "modules": modules, "path": sys.path}, progress)
    else:
        _commands.call(words, files, progress)
    return Table(folder)


def _name_to_import(module: ModuleType | None) -> str | None:
    """None too for a module that has started this sweep, since its import would start another."""
    running = module and any(frame.f_globals is vars(module) for frame in _top_levels())
    return module.__name__ if module and not running else None


def _top_levels() -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_name == "<module>"]


def _as_progress(line: str) -> list[_calls.Progress]:
    """The command's line, and then a bar if it counts the finished runs."""
    counted = re.match(r"\[(\d+)/(\d+)\] ", line)
    bar = [_calls.Progress("sweep", int(counted[1]), int(counted[2]), "")] if counted else []
    return [_calls.Progress("", 0, 0, line), *bar]


def _spawn(request: dict[str, Any], progress: _calls.Listener) -> None:
    """The new interpreter has no other threads, so the command may fork its workers there."""
    start = "import json, sys; r = json.load(sys.stdin); sys.path[:] = r['path']; import kino; kino._sweeps.serve(r)"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    last = ""
    with subprocess.Popen([sys.executable, "-c", start], **pipes) as child, _calls.listening(progress) as tell:
        assert child.stdin and child.stderr
        try:
            with child.stdin:
                child.stdin.write(json.dumps(request, default=str).encode())
            for line in child.stderr:
                last = line.decode(errors="replace").rstrip("\n")
                for event in _as_progress(last):
                    tell(event)
        except BaseException:
            child.send_signal(signal.SIGINT)
            child.stderr.read()  # until its runs have saved
            raise
    if child.returncode:
        raise Error(last.removeprefix("kino: ") or f"the sweep ended with status {child.returncode}")


def serve(request: dict[str, Any]) -> None:
    """The new process's side."""
    for module in request["modules"]:
        importlib.import_module(module)
    files: Files = {path: text.encode() for path, text in request["files"].items()}
    sys.exit(_commands.run_as_program(request["words"], files))
