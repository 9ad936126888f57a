"""Progress and pages, in a notebook or on standard error."""

import html
import shutil
import sys
from pathlib import Path
from typing import Any


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


def framed(page: Path) -> str:
    """A report in a frame of its own, so that its styles and the notebook's stay apart."""
    source = html.escape(page.read_text(encoding="utf-8", errors="replace"))
    style = "width:100%;height:640px;border:1px solid #8884;resize:vertical"
    return f'<iframe sandbox title="Kino report" style="{style}" srcdoc="{source}"></iframe>'


class Display:
    """A notebook gets one bar over the latest line. Standard error gets every line, and a terminal the bar too."""

    def __init__(self) -> None:
        self.bar = self.line = ""
        self.handle: Any = None

    def show(self, label: str, done: int, total: int, detail: str) -> None:
        if in_notebook():
            self._show_in_notebook(label, done, total, detail)
            return
        self.close()
        if label and sys.stderr.isatty():
            self.bar = f"{label} [{'#' * (20 * done // max(total, 1)):.<20}] {done}/{total}  {detail}"
            print(self.bar[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        elif not label and detail:
            print(detail, file=sys.stderr, flush=True)

    def _show_in_notebook(self, label: str, done: int, total: int, detail: str) -> None:
        if label:
            meter = f'<progress value="{done}" max="{total}"></progress>'
            self.bar = f"<div>{html.escape(label)} {meter} {done}/{total} {html.escape(detail)}</div>"
        elif detail:
            self.line = detail
        else:
            self.bar = ""
        content = {"text/html": f"{self.bar}<pre>{html.escape(self.line)}</pre>", "text/plain": self.line}
        if self.handle:
            self.handle.update(content, raw=True)
        else:
            self.handle = sys.modules["IPython.display"].display(content, raw=True, display_id=True)

    def close(self) -> None:
        """Takes the bar away."""
        if self.bar and self.handle:
            self._show_in_notebook("", 0, 0, "")
        elif self.bar:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        self.bar = ""
