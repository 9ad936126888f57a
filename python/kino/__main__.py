"""The `kino` command. `--plugin FILE.py` first runs a file that defines models, and may be repeated."""

import argparse
import os
import runpy
import sys

from ._commands import run_as_program
from ._library import FOLDER


def main() -> int:
    parser = argparse.ArgumentParser(prog="kino", add_help=False, allow_abbrev=False)
    parser.add_argument("--plugin", action="append", default=[])
    given, words = parser.parse_known_args()
    for plugin in given.plugin:
        if not os.path.isfile(plugin):
            print(f"kino: --plugin {plugin}: no such file", file=sys.stderr)
            return 1
        sys.path.insert(0, os.path.dirname(os.path.abspath(plugin)))
        runpy.run_path(plugin, run_name="kino_plugin")
    return run_as_program(words)


def demo_data() -> None:
    os.execv(FOLDER / "demo-data", ["kino-demo-data", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
