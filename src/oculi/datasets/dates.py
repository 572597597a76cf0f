"""Dates as people type them. Whether the day or the month comes first is settled by the column."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

Orders = frozenset[str]
"""Ways to order day, month and year, each written like "dmy"."""

ANY_ORDER: Orders = frozenset({"dmy", "mdy", "ymd"})

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"(?<=\d)t\d.*|\s\d\d?:\d\d.*")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)( of)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{6})?")


def settle_order(cells: Iterable[str]) -> Orders:
    """The orders that fit every date of a column. A column that mixes orders settles nothing.

    >>> set(settle_order(["04/01/2027", "25/01/2027", "2027-02-01", "pending"]))
    {'dmy'}
    """
    orders = ANY_ORDER
    for cell in cells:
        if not _states_its_order(_parts(cell)) and (readings := _readings(cell)):
            orders = orders.intersection(readings)
    return orders or ANY_ORDER


def parse_day(cell: str, orders: Orders = ANY_ORDER) -> str:
    """A cell's date as YYYY-MM-DD. Raise ValueError if it is no date, or could be several.

    >>> parse_day("4th Jan 2027"), parse_day("04/01/2027 09:30", frozenset({"mdy"}))
    ('2027-01-04', '2027-04-01')
    """
    readings = _readings(cell)
    if not readings:
        raise ValueError("is not a date. Write it year first, as in 2027-01-31")
    days = {day for order, day in readings.items() if order in orders} or set(readings.values())
    if len(days) > 1:
        raise ValueError(
            f"could be {' or '.join(sorted(days))}, and the other dates do not show which. "
            "Write dates year first"
        )
    return days.pop()


def is_date(cell: str) -> bool:
    """Whether a cell is a date in any order."""
    return bool(_readings(cell))


@lru_cache(maxsize=2**14)
def _readings(cell: str) -> dict[str, str]:
    """The day that a cell would mean in each order that it fits."""
    parts = _parts(cell)
    if len(parts) != 3:
        return {}
    readings = {}
    for order in ANY_ORDER:
        day, month, year = (parts[order.index(letter)] for letter in "dmy")
        if order == "ymd" and month.isalpha() and len(year) == 2:
            continue  # spreadsheets write 04-Jan-27 with the day first
        with suppress(ValueError, OverflowError):
            readings[order] = datetime.date(_year(year), _month(month), int(day)).isoformat()
    return readings


def _parts(cell: str) -> list[str]:
    text = unicodedata.normalize("NFKC", cell).casefold().strip()
    text = _WEEKDAY_OR_ORDINAL.sub("", _TIME.sub("", text))
    if compact := _COMPACT.fullmatch(text):
        return list(compact.groups())
    return re.findall(r"\d+|[a-z]+", text)


def _states_its_order(parts: list[str]) -> bool:
    """A date that begins with its year or names its month says nothing about the others."""
    return not parts or len(parts[0]) == 4 or any(part.isalpha() for part in parts)


def _year(digits: str) -> int:
    if len(digits) == 4 and int(digits) >= 1900:
        return int(digits)
    year = datetime.datetime.strptime(digits, "%y").year
    if year > datetime.date.today().year:
        raise ValueError("No picture is from a later year")
    return year


def _month(text: str) -> int:
    for number, name in enumerate(_MONTHS, start=1):
        if len(text) >= 3 and name.startswith(text):
            return number
    return int(text)
