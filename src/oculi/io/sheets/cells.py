"""The text of one cell, on its way into or out of a spreadsheet."""

import re

FILE_NAME = re.compile(r"\w\.[a-zA-Z]\w{2,3}$")
"""Finds a suffix at the end of a cell."""

_INVISIBLE = " \t\r\n\xa0\x1a\u200b\u200e\u200f\u202a\u202c\ufeff"
_FORMULA = re.compile(r"'*\s*(?!-[\d.]+\Z)[=+\-@]")


def protect(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. `clean` undoes this.

    >>> protect("=1+1"), protect("-2.5")
    ("'=1+1", '-2.5')
    """
    return "'" + cell if _FORMULA.match(cell) else cell


def clean(cell: str) -> str:
    """A cell without the characters around it that nobody can see."""
    cell = cell.strip(_INVISIBLE).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
