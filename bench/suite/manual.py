"""bench/README.md has a place for each table, between <!-- steps cpu auto --> and <!-- end -->."""

import re
import sys

from suite.settings import ROOT, Settings

PAGE = ROOT / "bench/README.md"


def replace(part: str, markdown: str, settings: Settings) -> None:
    mark = f"<!-- {part} {settings.device} {settings.precision} -->"
    place = re.compile(f"{re.escape(mark)}.*?<!-- end -->", re.DOTALL)
    text, found = place.subn(lambda _: f"{mark}\n\n{markdown}\n\n<!-- end -->", PAGE.read_text())
    if found:
        PAGE.write_text(text)
    else:
        print(f"{PAGE} has no place marked {mark}", file=sys.stderr)
