"""Records as CSV rows."""

import csv
from typing import Any, TextIO

from oculi.core.record import Record
from oculi.io.sheets import protect


class CsvWriter:
    """Writes the heading at once, then a row for each record. `extra` names further columns."""

    def __init__(self, file: TextIO, classes: list[str], *, extra: tuple[str, ...] = ()) -> None:
        probabilities = [f"p_{name}" for name in classes]
        self.columns = ["input", "status", "label", "confidence", *probabilities]
        self.columns += ["cx", "cy", "width", "height", "reason", "model", *extra]
        self.file, self.rows = file, csv.writer(file)
        self.rows.writerow(map(protect, self.columns))

    def write(self, record: Record, **extra: Any) -> None:
        cells = record.to_dict() | extra
        cells |= cells["disc"] or {}
        cells |= {f"p_{name}": value for name, value in (record.probabilities or {}).items()}
        values = map(cells.get, self.columns)
        self.rows.writerow(protect(value) if isinstance(value, str) else value for value in values)
        self.file.flush()
