"""Records as CSV rows."""

import csv
from typing import Any, TextIO

from oculi.inference.record import Record


def as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a cell as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + value if is_formula else value


class CsvWriter:
    """Writes the heading at once, then a row for each record. `extra` names further columns."""

    def __init__(self, file: TextIO, classes: list[str], *, extra: tuple[str, ...] = ()) -> None:
        probabilities = [f"p_{name}" for name in classes]
        self.columns = ["input", "status", "label", "confidence", *probabilities]
        self.columns += ["cx", "cy", "width", "height", "reason", "model", *extra]
        self.file, self.rows = file, csv.writer(file)
        self.rows.writerow(map(as_text, self.columns))

    def write(self, record: Record, **extra: Any) -> None:
        cells = record.to_dict() | extra
        cells |= cells["disc"] or {}
        cells |= {f"p_{name}": value for name, value in (record.probabilities or {}).items()}
        self.rows.writerow(as_text(cells.get(column)) for column in self.columns)
        self.file.flush()
