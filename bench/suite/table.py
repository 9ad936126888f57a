"""One part's results, as Markdown and as JSON."""

import dataclasses
import math

Cell = str | float | None


def shown(cell: Cell) -> str:
    """A number has three significant digits, but keeps all those before its point."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    decimals = max(2 - math.floor(math.log10(abs(cell))), 0) if cell else 0
    return f"{cell:,.{decimals}f}"


@dataclasses.dataclass
class Table:
    title: str
    rows: list[dict[str, Cell]] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)

    def as_markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        rules = ["---" if isinstance(self.rows[0].get(column), str) else "--:" for column in columns]
        lines = [columns, rules, *([shown(row.get(column)) for column in columns] for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join([grid, *self.notes])

    def as_json(self) -> dict[str, object]:
        return dataclasses.asdict(self)
