"""Records and patients as CSV rows."""

import csv
import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from oculi.core.identity import SIDES
from oculi.core.record import Record
from oculi.io.sheets import protect
from oculi.pipeline.patients import UNKNOWN_EYE, PatientAnswer

_LAST_COLUMNS = (
    "triage",
    "advice",
    "patient",
    "eye",
    "date",
    "volume",
    "disc_source",
    "frame",
    "other_discs",
)
"""They follow the extra columns too, whose positions programs rely on."""


class TextFile(Protocol):
    def write(self, text: str, /) -> object: ...


class Table:
    """Writes the heading at once, then rows in which no text can run as a formula."""

    def __init__(self, file: TextFile, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self._rows = csv.writer(file)
        self._rows.writerow(map(protect, self.columns))

    def write_row(self, cells: Mapping[str, Any]) -> None:
        values = map(cells.get, self.columns)
        self._rows.writerow(protect(value) if isinstance(value, str) else value for value in values)


class CsvWriter(Table):
    """A row for each record. `extra` names further columns, whose values `write` is given.

    >>> import io
    >>> CsvWriter(io.StringIO(), ["flat", "raised"]).columns[:6]
    ['input', 'status', 'label', 'confidence', 'p_flat', 'p_raised']
    """

    def __init__(self, file: TextFile, classes: list[str], *, extra: tuple[str, ...] = ()) -> None:
        columns = ["input", "status", "label", "confidence"]
        columns += [f"p_{name}" for name in classes]
        columns += ["cx", "cy", "width", "height", "reason", "model", *extra]
        columns += [name for name in _LAST_COLUMNS if name not in extra]
        super().__init__(file, columns)

    def write(self, record: Record, **extra: Any) -> None:
        cells = record.to_dict()
        cells |= cells["disc"] or {}
        cells |= {f"p_{name}": value for name, value in (record.probabilities or {}).items()}
        cells["other_discs"] = json.dumps(cells["other_discs"]) if record.other_discs else None
        self.write_row(cells | extra)


class PatientCsvWriter(Table):
    """A row for each patient and date. An eye's inputs share a cell, with ` | ` between them.

    >>> import io
    >>> PatientCsvWriter(io.StringIO()).columns[:7]
    ['patient', 'date', 'triage', 'advice', 'od_triage', 'od_label', 'od_inputs']
    """

    def __init__(self, file: TextFile, *, extra: tuple[str, ...] = ()) -> None:
        columns = ["patient", "date", "triage", "advice"]
        for eye in (*SIDES, UNKNOWN_EYE):
            columns += [f"{eye.lower()}_{name}" for name in ("triage", "label", "inputs")]
        super().__init__(file, [*columns, *extra])

    def write(self, answer: PatientAnswer, **extra: Any) -> None:
        cells = answer.to_dict()
        for eye, values in cells["eyes"].items():
            values["inputs"] = " | ".join(values["inputs"])
            extra |= {f"{eye.lower()}_{name}": value for name, value in values.items()}
        self.write_row(cells | extra)
