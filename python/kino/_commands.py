"""Runs a subcommand of `kino`, with the models that Python has defined."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from . import _calls, _models
from ._inputs import Files, lend
from ._library import c_texts, checked, lib, new_arena, text_of


def call(words: Sequence[str], files: Files | None = None, progress: _calls.Listener = False) -> dict[str, Any]:
    """What the command would print under --json."""
    definitions = _models.definitions()

    def work(arena: Any) -> str:
        lend(files or {}, arena)
        return text_of(checked(lib.kino_call_command, c_texts(arena, words), _models.tasks(definitions, arena), arena))

    report: dict[str, Any] = json.loads(_calls.run(work, progress))
    return report


def run_as_program(words: Sequence[str], files: Files | None = None) -> int:
    """Gives the process to the command itself, and returns its exit status."""
    _calls.give_up_process()
    sys.stdout.flush()
    with new_arena() as arena:
        lend(files or {}, arena)
        argv = c_texts(arena, ["kino", *words])
        return int(lib.kino_main(argv["count"], argv["items"], _models.tasks(_models.definitions(), arena)))
