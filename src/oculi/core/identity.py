"""Whose eye a picture shows, and when. Every interface and model settles that here."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from oculi.core.errors import UnreadableError
from oculi.core.people import is_same_name, is_same_reference

SIDES = {"OD": "right", "OS": "left"}

_EYE_WORDS = {
    **dict.fromkeys(("od", "r", "re", "rt", "right", "righteye"), "OD"),
    **dict.fromkeys(("os", "l", "le", "lt", "left", "lefteye", "oi", "oe", "og"), "OS"),
    **dict.fromkeys(("ou", "both", "botheyes"), "OU"),
}


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What one source states. None means that it does not say, which agrees with anything.

    >>> Identity.parse(patient=" 007 ", eye="Right", date="2027-01-04")
    Identity(eye='OD', date='2027-01-04')
    """

    patient: str | None = field(default=None, repr=False)
    eye: str | None = None
    """`OD` for the right eye, or `OS` for the left."""
    date: str | None = None
    """The day of the picture, as YYYY-MM-DD."""
    name: str | None = field(default=None, repr=False, compare=False)
    """The patient's name. `=` parts its spellings in several scripts, as in DICOM."""
    born: str | None = field(default=None, repr=False, compare=False)
    """The date of birth, as YYYY-MM-DD."""
    reference: str | None = field(default=None, repr=False, compare=False)
    """An id, a date of birth or both, as someone wrote them on a referral."""

    def __post_init__(self) -> None:
        if self.patient is not None and not self.patient.strip():
            raise ValueError("A patient's id is not blank")
        if self.eye is not None and self.eye not in SIDES:
            raise ValueError(f"An eye is OD or OS, not {self.eye!r}")
        if any(day is not None and parse_date(day) != day for day in (self.date, self.born)):
            raise ValueError("A date is written YYYY-MM-DD")

    @classmethod
    def parse(
        cls,
        *,
        patient: str | None = None,
        eye: str | None = None,
        date: str | datetime.date | None = None,
        name: str | None = None,
        reference: str | None = None,
    ) -> "Identity":
        """From what a person typed. Raise UnreadableError for words that cannot be understood."""
        try:
            side = parse_eye(eye) if eye else None
        except ValueError as error:
            raise UnreadableError(f"The eye {error}") from None
        try:
            day = parse_date(str(date)) if date else None
        except ValueError as error:
            raise UnreadableError(f"The date {error}") from None
        return cls(
            patient=tidy_id(patient or ""),
            eye=side,
            date=day,
            name=tidy_id(name or ""),
            reference=tidy_id(reference or ""),
        )


class ConflictError(UnreadableError):
    """Two sources disagree. The message names them but quotes no id, so it may be logged."""

    def __init__(self, message: str, agreed: Identity) -> None:
        super().__init__(message)
        self.agreed = agreed
        """What is not in dispute. If the patient is, that is nothing."""


def settle(sources: Mapping[str, Identity]) -> Identity:
    """Join what several sources state about one case, or raise ConflictError.

    Each key names its source within a sentence. Names that agree may differ in their spelling, and
    the last source's is kept, so put a file after what was typed.

    >>> settle({"the manifest": Identity(eye="OD"), "the DICOM file": Identity(date="2027-01-04")})
    Identity(eye='OD', date='2027-01-04')
    """
    patients = {source.patient for source in sources.values()} - {None}
    eyes = {source.eye for source in sources.values()} - {None}
    dates = {source.date for source in sources.values()} - {None}
    agreed = Identity(
        patient=_only(patients),
        eye=_only(eyes),
        date=_only(dates),
        name=_last(source.name for source in sources.values()),
        born=_last(source.born for source in sources.values()),
        reference=_last(source.reference for source in sources.values()),
    )
    pairs = list(combinations(sources.items(), 2))
    for describe, undisputed in ((_describe_people, Identity()), (_describe_pictures, agreed)):
        for (name, first), (other_name, second) in pairs:
            if conflict := describe(name, first, other_name, second):
                raise ConflictError(conflict[0].upper() + conflict[1:], undisputed)
    return agreed


def tidy_id(text: str) -> str | None:
    """An id without the differences that nobody can see: padding, and the spelling of accents."""
    return " ".join(unicodedata.normalize("NFC", text).split()) or None


def name_eye(text: object) -> str | None:
    """`OD`, `OS`, `OU` for both eyes, or None unless every word names the same one.

    >>> name_eye("OD (right eye)"), name_eye("O.S."), name_eye("OD (left)")
    ('OD', 'OS', None)
    """
    plain = unicodedata.normalize("NFKC", str(text)).casefold().replace(".", "")
    words = re.findall(r"[^\W_]+", plain)
    if joined := _EYE_WORDS.get("".join(words)):
        return joined
    return _only({_EYE_WORDS.get(word) for word in words if word != "eye"})


def parse_eye(text: object) -> str | None:
    """`OD`, `OS`, or None for both eyes. Other words raise ValueError: they are never an unknown.

    >>> parse_eye("Left")
    'OS'
    """
    eye = name_eye(text)
    if eye is None:
        raise ValueError("is not OD, OS, right or left")
    return eye if eye in SIDES else None


def side_of(code: object) -> str | None:
    """`OD` or `OS` for a device's code, or None: codes also mean both, unpaired or unknown."""
    eye = name_eye(code)
    return eye if eye in SIDES else None


def parse_date(text: str) -> str:
    """The day of a date that begins with its year. Others are ambiguous, and raise ValueError.

    >>> parse_date("2027/1/4 09:30"), parse_date("20270104")
    ('2027-01-04', '2027-01-04')
    """
    day = re.split(r"[T\s]", text.strip())[0]
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", day)
    if parts is None:
        raise ValueError("is not written year first, as in 2027-01-31")
    try:
        return datetime.date(*(int(part) for part in parts.groups() if part)).isoformat()
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _only(values: set[str | None]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None


def _last(values: Iterable[str | None]) -> str | None:
    stated = [value for value in values if value]
    return stated[-1] if stated else None


def _describe_people(name: str, first: Identity, other_name: str, second: Identity) -> str | None:
    different = f"{name} and {other_name} name different patients"
    if first.patient and second.patient and first.patient != second.patient:
        return different
    if first.born and second.born and first.born != second.born:
        return f"{different}: the dates of birth differ"
    for one, other in ((first, second), (second, first)):
        if one.reference and not is_same_reference(
            one.reference, patient=other.patient, born=other.born
        ):
            return f"{different}: the id or date of birth differs"
    is_named_by_id = first.name == second.patient or second.name == first.patient
    if first.name and second.name and not (is_named_by_id or is_same_name(first.name, second.name)):
        return f"{different}: the names differ"
    return None


def _describe_pictures(name: str, first: Identity, other_name: str, second: Identity) -> str | None:
    if first.eye and second.eye and first.eye != second.eye:
        return (
            f"{name} gives the {SIDES[first.eye]} eye, but {other_name} the {SIDES[second.eye]} eye"
        )
    if first.date and second.date and first.date != second.date:
        return f"{name} and {other_name} give different dates"
    return None
