"""The tutorial notebook and docs/python.md run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from conftest import ROOT
from nbclient import NotebookClient


def test_the_notebook_ends_with_a_table_of_both_models(tmp_path):
    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4)
    shown = []

    class Client(NotebookClient):
        def process_message(self, message, cell, index):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, cell, index)

    Client(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("<progress" in each for each in shown)
    assert sum("srcdoc=" in each for each in shown) == 2  # a run's report and a table's
    assert all(name in [each for each in shown if each][-1] for name in ("VASNet", "TCN, 2 blocks"))


def test_the_guide(tmp_path):
    script = []
    blocks = re.findall(r"(?:<!-- (.*) -->\n)?```(\w+)\n((?:.*\n)*?)```", (ROOT / "docs/python.md").read_text())
    for mark, language, text in blocks:
        if mark.startswith("saved as: "):
            (tmp_path / mark.removeprefix("saved as: ")).write_text(text)
        elif not mark.startswith("not run: "):
            script.append(text if language == "python" else f"subprocess.run(['sh', '-ec', {text!r}], check=True)\n")
    assert len(script) > 5
    (tmp_path / "guide.py").write_text("import subprocess\n" + "".join(script))
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "guide.py"], cwd=tmp_path, env=environment, capture_output=True, check=False, text=True
    )
    assert done.returncode == 0, done.stderr
