"""Groups of cases that share a value in one of the manifest's columns."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.renaming import ColumnNames, Renaming
from oculi.evaluation.outcomes import Array
from oculi.io.discovery import natural_key

MOST_GROUPS = 500
NOT_GIVEN = "(not given)"
SEVERAL = "(several)"

_TIDIED_COLUMNS = ("label", "patient", "eye", "date", "site", "split")


def cell(case: Case, column: str) -> str:
    """The tidied value in a column that Oculi knows, or else the cell as it was typed."""
    tidied = getattr(case, column) if column in _TIDIED_COLUMNS else None
    return tidied or case.columns.get(column, "")


def renamed_column(heading: str, columns: ColumnNames | None) -> str:
    """What `--column` made of a heading, so that a user may give either name.

    >>> renamed_column("Zentrum", {"site": "Zentrum"}), renamed_column("site", {"site": "Zentrum"})
    ('site', 'site')
    """
    [name] = Renaming(columns).apply([heading])
    return name if name in _TIDIED_COLUMNS else heading


def check_column(cases: Sequence[Case], heading: str, *, option: str) -> str:
    """The column's name as cases hold it. An error names `option`, by which it was asked for."""
    column = heading.strip().lower()
    values = {cell(case, column) for case in cases}
    if values == {""}:
        filled = (name for case in cases for name, value in case.columns.items() if value)
        known = ", ".join(dict.fromkeys(filled)) or "label"
        raise OculiError(
            f"{option} {column}: no case has a value there. Columns with values: {known}."
        )
    if len(values) > MOST_GROUPS:
        raise OculiError(
            f"{option} {column}: {len(values)} values, past the limit of {MOST_GROUPS}. "
            "Put them in bands."
        )
    return column


def choose_columns(cases: Sequence[Case], asked: Sequence[str]) -> list[str]:
    """The columns to group by: `site` where it varies, and those asked for."""
    columns = [check_column(cases, heading, option="--by") for heading in asked]
    if 1 < len({case.site for case in cases}) <= MOST_GROUPS:
        columns.insert(0, "site")
    return list(dict.fromkeys(columns))


def group_rows(units: Sequence[Sequence[Case]], column: str) -> dict[str, Array]:
    """For each value in the column, the positions of the units whose pictures have it."""
    groups = defaultdict(list)
    for position, pictures in enumerate(units):
        values = {cell(case, column) for case in pictures} - {""} or {NOT_GIVEN}
        groups[values.pop() if len(values) == 1 else SEVERAL].append(position)
    return {value: np.array(groups[value]) for value in sorted(groups, key=natural_key)}
