"""Patient, eye and date from files' names, by a pattern that the user gives."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from oculi.core.case import WHOLE_ROW, Case
from oculi.core.errors import OculiError, UnreadableError
from oculi.core.identity import ConflictError, Identity, settle
from oculi.datasets.dates import parse_day

MOST_WILDCARDS = 4

_EYE_WORDS = r"(?:right|left)(?:[ _-]?eye)?|both|o\.?[dsuieg]|[rl][et]?"
_FIELDS = {
    "{patient}": r"(?P<patient>[^/]+LAZY)",
    "{eye}": rf"(?<![a-z])(?P<eye>{_EYE_WORDS})(?![a-z])",
    "{date}": r"(?<!\d)(?P<date>\d{8}|\d{1,4}[-_./ ](?:\d\d?|[a-z]{3,9})[-_./ ]\d{1,4}(?!\d))",
}
_WILDCARD = r"[^/]*LAZY"
_SUFFIX = re.compile(r"\.[a-z][a-z\d]{1,4}(\.gz)?$", re.IGNORECASE)


class NamePattern:
    """How files are named: `{patient}`, `{eye}`, `{date}`, `*` for anything, and plain text.

    A pattern is matched against the end of a path, in any letter case, and needs no suffix.
    `/` parts folders. A pattern that cannot be used raises OculiError.

    >>> identity = NamePattern("{patient}/{date}_{eye}*").identify("eyes/007/20240104_R (2).jpg")
    >>> identity.patient, identity.eye, identity.date
    ('007', 'OD', '2024-01-04')
    """

    def __init__(self, text: str) -> None:
        self.text = text
        tokens = re.split(r"(\{[^{}]*\}|\*+)", _plain_path(text).strip("/"))
        _check(text, tokens)
        self._shortest = _compile(tokens, lazy=True)
        self._longest = _compile(tokens, lazy=False)

    def identify(self, path: str) -> Identity:
        """What a path states. Raise UnreadableError if it does not fit, or fits in two ways."""
        path = _plain_path(path)
        for name in (_SUFFIX.sub("", path), path):
            shortest = self._shortest.search(name)
            longest = self._longest.search(name)
            if shortest and longest:
                break
        else:
            raise UnreadableError(f'The name does not fit the pattern "{self.text}"')
        parts = shortest.groupdict()
        if parts != longest.groupdict():
            raise UnreadableError(f'The name fits the pattern "{self.text}" in more than one way')
        try:
            date = parse_day(parts["date"]) if "date" in parts else None
        except ValueError as error:
            raise UnreadableError(f"The date in the name {error}") from None
        if not parts.get("patient", "absent").strip():
            raise UnreadableError("The name has only spaces where the patient should be")
        return Identity.parse(patient=parts.get("patient"), eye=parts.get("eye"), date=date)


def apply_names(cases: Iterable[Case], pattern: NamePattern) -> Iterator[Case]:
    """Give each case what its photograph's name states, or its volume's if it has no photograph.

    A name that does not fit, or that contradicts the manifest, gives the case a `refusal`.

    >>> from pathlib import Path
    >>> cases = [Case(image=Path("007_OS.jpg")), Case(image=Path("IMG1.jpg"))]
    >>> [case.refusal or case.eye for case in apply_names(cases, NamePattern("{patient}_{eye}"))]
    ['OS', 'In IMG1.jpg, the name does not fit the pattern "{patient}_{eye}"']
    """
    return (_named(case, pattern) for case in cases)


def _named(case: Case, pattern: NamePattern) -> Case:
    file = case.image or case.volume
    if file is None:
        return case
    faults = case.faults
    try:
        stated = pattern.identify(os.path.abspath(file))  # noqa: PTH100 (resolve follows links)
        identity = settle({"the manifest": case.identity, "the file's name": stated})
    except UnreadableError as error:
        identity = error.agreed if isinstance(error, ConflictError) else case.identity
        cause = str(error)
        faults = {WHOLE_ROW: cause[0].lower() + cause[1:]} | faults
    return replace(
        case, patient=identity.patient, eye=identity.eye, date=identity.date, faults=faults
    )


def _plain_path(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\\", "/")


def _check(text: str, tokens: list[str]) -> None:
    fields = [token for token in tokens if "{" in token or "}" in token]
    if not fields or not set(fields) <= set(_FIELDS) or len(set(fields)) < len(fields):
        raise OculiError(
            f'The pattern "{text}" must have one or more of {", ".join(_FIELDS)}, each only once. '
            "Write * for any other part of a name."
        )
    if sum(token.startswith("*") for token in tokens) > MOST_WILDCARDS:
        raise OculiError(f'The pattern "{text}" has more than {MOST_WILDCARDS} wildcards (*).')


def _compile(tokens: list[str], *, lazy: bool) -> re.Pattern[str]:
    pieces = []
    for token in tokens:
        piece = _WILDCARD if token.startswith("*") else _FIELDS.get(token)
        pieces.append(piece.replace("LAZY", "?" if lazy else "") if piece else re.escape(token))
    return re.compile(rf"(?:^|(?<=/)){''.join(pieces)}\Z", re.IGNORECASE)
