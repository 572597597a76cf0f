"""Columns that look like patient ids, under headings that do not say so."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from oculi.core.case import Case
from oculi.datasets.column_parsers import is_unknown, plain_id
from oculi.datasets.columns import FIELDS
from oculi.datasets.dates import is_date
from oculi.datasets.headings import find_columns

MOST_ROWS_ON_AVERAGE = 8
"""For each value of a column that is taken for ids by its cells alone."""

_ID_HEADING = re.compile(
    r"patient|subject|participant|person|(\b|study|case|record|anon)(id|no|nr|number|code|name)\b"
    r"|\b(case|surname|initials|pseudonym|identifier|mrn|uid)\b"
)
_OTHER_HEADING = re.compile(
    r"\b(age|year|month|week|day|date|time|sex|gender|iop|va|acuity|weight|height|width|bmi|score"
    r"|grade|stage|finding|diagnosis|disease|label|class|icd|note|comment|history|site|centre"
    r"|center|clinic|camera|device|grader|doctor|operator|visit|shot|frame|fold|batch|group|type"
    r"|status|ethnicity|race|image|file)s?\b|hospital (id|name|code)"
)
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])\S{2,}|0\d+|\d{5,}|\d+(-\d+)+")


@dataclass(frozen=True, kw_only=True)
class IdColumn:
    """A column whose values repeat as a patient's id would."""

    heading: str
    ids: list[str | None]
    """One for each case, with spelling evened out."""
    is_likely: bool
    """Its heading or its codes say that it holds ids. Plain numbers might be measurements."""


def find_id_columns(cases: Sequence[Case], *, must_repeat: bool = True) -> list[IdColumn]:
    """The columns that probably tell who is who, or else the one that most nearly might.

    >>> cases = [Case(columns={"study id": f"S{row // 2}", "sex": "F"}) for row in range(8)]
    >>> [column.heading for column in find_id_columns(cases)]
    ['study id']
    """
    if all(case.patient for case in cases):
        return []
    headings = list(dict.fromkeys(heading for case in cases for heading in case.columns))
    fields = {headings[index] for name in FIELDS for index in find_columns(name, headings)}
    judged = (_judge(heading, cases) for heading in headings if heading not in fields)
    found = [column for column in judged if column and (_repeats(column) or not must_repeat)]
    likely = [column for column in found if column.is_likely]
    return likely or sorted(found, key=lambda column: -len(set(column.ids)))[:1]


def _repeats(column: IdColumn) -> bool:
    filled = [value for value in column.ids if value]
    return len(set(filled)) < len(filled)


def _judge(heading: str, cases: Sequence[Case]) -> IdColumn | None:
    words = re.sub(r"[\W_]+", " ", heading)
    cells = [case.columns.get(heading, "") for case in cases]
    counts = Counter(cell for cell in cells if not is_unknown(cell))
    if _OTHER_HEADING.search(words) or len(counts) < 3:
        return None
    ids = [None if is_unknown(cell) else plain_id(cell) for cell in cells]
    largest = max(counts.values())
    if _ID_HEADING.search(words) and 2 * largest <= counts.total():
        return IdColumn(heading=heading, ids=ids, is_likely=True)
    has_small_groups = counts.total() <= MOST_ROWS_ON_AVERAGE * len(counts)
    has_small_groups &= 4 * largest <= counts.total()
    if not has_small_groups or any(map(_is_measurement_or_prose, counts)):
        return None
    codes = sum(bool(_CODE.fullmatch(value)) for value in counts)
    return IdColumn(heading=heading, ids=ids, is_likely=codes >= 0.9 * len(counts))


def _is_measurement_or_prose(cell: str) -> bool:
    is_fraction = re.fullmatch(r"[+-]?\d*([.,]\d*[1-9]\d*|/\d+)", cell)
    return bool(is_fraction) or len(cell.split()) > 5 or (not cell.isdecimal() and is_date(cell))
