"""What the cells of a manifest's own columns mean.

Each parser raises ValueError with words that follow the cell in a sentence for the user.
"""

import re
import unicodedata
from collections.abc import Callable

from oculi.core import identity
from oculi.datasets.dates import parse_day

_EMPTY = {"", "n/a", "na", "nan", "null", "#n/a", "?", "#ref!", "#value!", "#name?", "#div/0!"}
_UNKNOWN = _EMPTY | {"-", "--", "\u2013", "\u2014", "none", "unknown", "missing"}
"""The added words may be classes, so they are empty in every column but the label."""

_DITTO_MARKS = {'"', '""', "''", ",,", '-"-', "\u201c", "\u201d", "\u201e", "\u2033", "\u3003"}
_DITTO_WORDS = {"ditto", "do.", "idem", "as above", "same as above", "\u540c\u4e0a"}
_DITTO = _DITTO_MARKS | _DITTO_WORDS

_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)([\s'\u2019](?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))")

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), "val"),
    **dict.fromkeys(("valset", "validationset"), "val"),
    **dict.fromkeys(("test", "testing", "holdout", "testset", "testingset"), "test"),
}


def bare(text: str) -> str:
    """Letters and digits only, in lower case.

    >>> bare("Patient_ID #")
    'patientid'
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def plain_label(name: str) -> str:
    """A class's name without differences of case and spacing. A hyphen at the end is a sign.

    >>> plain_label("No_swelling"), plain_label("no-swelling"), plain_label("RAPD-")
    ('no swelling', 'no swelling', 'rapd-')
    """
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", name.strip().casefold())


def plain_id(text: str) -> str:
    """An id or a file's name without differences of case, spacing and leading zeros.

    >>> plain_id("P-007"), plain_id("p7"), plain_id("7.0")
    ('p7', 'p7', '7')
    """
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", text)
    text = re.sub(r"(?<=\d)[\s_-]+(?=\d)", "/", text)  # 1-23 is not 12-3
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", text)


def is_unknown(cell: str) -> bool:
    """Whether a cell is empty, or says that it is."""
    return cell.lower() in _UNKNOWN


def is_ditto(cell: str) -> bool:
    """Whether a cell says "as above", which stops being true when the rows are sorted."""
    return cell.lower() in _DITTO


def parse_path(cell: str) -> str:
    """A path with forward slashes, and without the marks that Windows' "Copy as path" adds."""
    return cell.strip('"').replace("\\", "/")


def parse_label(cell: str) -> str | None:
    return None if cell.lower() in _EMPTY else identity.tidy_id(cell)


def parse_patient(cell: str) -> str | None:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell):
        raise ValueError(
            "was rounded by a spreadsheet. Format the column as text and enter the ids again"
        )
    return identity.tidy_id(cell)


def parse_split(cell: str) -> str:
    if bare(cell) not in SPLIT_NAMES:
        raise ValueError("is not train, val or test")
    return SPLIT_NAMES[bare(cell)]


def parse_pixels(cell: str) -> float:
    """A number whose decimal mark is a point or a comma."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise ValueError(
            "may be a decimal or be in thousands. Write pixels with no thousands separator"
        )
    digits = _THOUSANDS_SEPARATOR.sub("", cell).replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", digits):
        raise ValueError("is not a number of pixels")
    return float(digits)


PARSERS: dict[str, Callable[[str], object]] = {
    "label": parse_label,
    "patient": parse_patient,
    "eye": identity.parse_eye,
    "date": parse_day,
    "site": identity.tidy_id,
    "split": parse_split,
    "cx": parse_pixels,
    "cy": parse_pixels,
    "width": parse_pixels,
    "height": parse_pixels,
}
"""For each field but the files. Only the label's parser is given cells that are unknown."""
