"""What the cells of a manifest's own columns mean. Each parser raises ValueError with words for the user."""

import re
import unicodedata

from oculi.core import identity

_EMPTY = {"", "n/a", "na", "nan", "null", "#n/a", "?", "#ref!", "#value!", "#name?", "#div/0!"}
_UNKNOWN = _EMPTY | {"-", "--", "\u2013", "\u2014", "none", "unknown", "missing"}
"""These may be classes, so they are empty in every column but the label."""

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset"), "train"),
    **dict.fromkeys(
        ("val", "valid", "validation", "validate", "dev", "valset", "validationset"), "val"
    ),
    **dict.fromkeys(("test", "testing", "holdout", "testset", "testingset"), "test"),
}


def bare(text: str) -> str:
    """Letters and digits only, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def plain_label(name: str) -> str:
    """Alike for "No swelling" and `no_swelling`. A hyphen between words is a gap, but a sign in "RAPD-"."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", name.strip().casefold())


def is_unknown(cell: str) -> bool:
    return cell.lower() in _UNKNOWN


def parse_label(cell: str) -> str | None:
    return None if cell.lower() in _EMPTY else _text(cell)


def parse_site(cell: str) -> str | None:
    return None if is_unknown(cell) else _text(cell)


def parse_patient(cell: str) -> str | None:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell):
        raise ValueError(
            "was rounded by a spreadsheet. Format the column as text and enter the ids again"
        )
    return parse_site(cell)


def parse_eye(cell: str) -> str | None:
    return None if is_unknown(cell) else identity.parse_eye(cell)


def parse_split(cell: str) -> str | None:
    if not is_unknown(cell) and bare(cell) not in SPLIT_NAMES:
        raise ValueError("is not train, val or test")
    return SPLIT_NAMES.get(bare(cell))


def parse_pixels(cell: str) -> float | None:
    """Either a point or a comma may be the decimal mark."""
    if is_unknown(cell):
        return None
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise ValueError(
            "may be a decimal or be in thousands. Write pixels with no thousands separator"
        )
    digits = re.sub(r"(?<=\d)([\s'\u2019](?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))", "", cell).replace(
        ",", "."
    )
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", digits):
        raise ValueError("is not a number of pixels")
    return float(digits)


def _text(cell: str) -> str:
    """Finder and Excel spell an accent in different ways, and nobody can see the kind of a space."""
    return " ".join(unicodedata.normalize("NFC", cell).split())
