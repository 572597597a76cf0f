"""The user's own word on which column is which, as in `--column image=Foto`."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.core.identity import SIDES
from oculi.datasets.column_parsers import bare
from oculi.datasets.columns import EYE_FIELDS, FIELDS
from oculi.datasets.headings import FILE_FIELDS, split_side

IGNORE = "ignore"

ColumnNames = Mapping[str, str | Sequence[str]]
"""The heading for each field, such as `{"image": "Foto"}`, and under "ignore" any to leave out."""


class Renaming:
    """Gives a sheet's columns the headings that Oculi knows.

    >>> Renaming({"image": "Foto", "ignore": ["Datum"]}).apply(["foto", "datum", "image"])
    ['image', '', 'image (unused)']
    """

    def __init__(self, columns: ColumnNames | None) -> None:
        self.names: dict[str, str] = {}
        """The new name for each heading, whatever its case and spacing."""
        self.typed: dict[str, str] = {}
        for name, value in (columns or {}).items():
            headings = [value] if isinstance(value, str) else list(value)
            field = _known_name(name)
            if field != IGNORE and (len(headings) != 1 or field in self.names.values()):
                raise OculiError(f"--column {name} is given more than once. Name one heading.")
            for heading in headings:
                if self.names.setdefault(_key(heading), field) != field:
                    raise OculiError(f"--column gives the heading '{heading}' two names.")
                self.typed[_key(heading)] = heading

    def apply(self, headings: list[str]) -> list[str]:
        """The new headings. One that had a name which another is given is marked as unused."""
        given = set(self.names.values())
        result = []
        for heading in headings:
            if name := self.names.get(_key(heading)):
                result.append("" if name == IGNORE else name)
            else:
                result.append(f"{heading} (unused)" if _plain_name(heading) in given else heading)
        return result

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has any of the headings that the user named."""
        return any(_key(cell) in self.names for cell in cells)

    def check(self, headings: list[str], path: Path) -> None:
        """Refuse a sheet that lacks a heading that the user named."""
        present = {_key(heading) for heading in headings}
        if missing := [heading for key, heading in self.typed.items() if key not in present]:
            listed = ", ".join(repr(heading) for heading in headings if heading)
            raise OculiError(f"{path} has no column '{missing[0]}'. Its headings are {listed}.")

    def ignored(self, headings: list[str]) -> set[int]:
        """The positions of the columns to leave out."""
        names = (self.names.get(_key(heading)) for heading in headings)
        return {position for position, name in enumerate(names) if name == IGNORE}


def _key(heading: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", heading).casefold().replace("_", " ").split())


def _plain_name(text: str) -> str:
    """One spelling for a field's name: `left image` for "Image_OS" too."""
    side, rest = split_side(text)
    return f"{SIDES[side]} {bare(rest)}" if side else bare(text)


def _known_name(name: str) -> str:
    for_each_eye = [
        f"{side} {field}" for side in SIDES.values() for field in (*FILE_FIELDS, *EYE_FIELDS)
    ]
    if _plain_name(name) not in (*FIELDS, *for_each_eye, IGNORE):
        raise OculiError(
            f"--column {name}: the names are {', '.join(FIELDS)}, those for one eye such as "
            f"left_image, and {IGNORE}."
        )
    return _plain_name(name)
