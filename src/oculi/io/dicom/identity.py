"""Whose eye a DICOM object shows, and when. A malformed value states nothing."""

from collections.abc import Iterator
from dataclasses import replace

from pydicom import Dataset
from pydicom.multival import MultiValue
from pydicom.valuerep import PersonName

from oculi.core.identity import ConflictError, Identity, name_eye, parse_date, settle, tidy_id
from oculi.io.dicom.dataset import frame_items, items_of, value_of

BOTH_EYES = "OU"

_LATERALITY_TAGS = {
    "ImageLaterality": "Image Laterality",
    "FrameLaterality": "Frame Laterality",
    "MeasurementLaterality": "Measurement Laterality",
    "Laterality": "Laterality",
}
_ANATOMY_SEQUENCES = {
    "AnatomicRegionSequence": "AnatomicRegionModifierSequence",
    "PrimaryAnatomicStructureSequence": "PrimaryAnatomicStructureModifierSequence",
}
_SIDE_CODES = {
    # SNOMED CT and the older SNOMED RT: a side, and then an eye of that side.
    **dict.fromkeys(("24028007", "G-A100", "18944008"), "OD"),
    **dict.fromkeys(("7771000", "G-A101", "8966001"), "OS"),
    **dict.fromkeys(("51440002", "G-A102"), BOTH_EYES),
}
_DATE_TAGS = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "StudyDate")


def read_identity(dataset: Dataset) -> Identity:
    """What the tags state. An object that shows both eyes has no one eye.

    Raise ConflictError if one tag gives the right eye and another the left.

    >>> dataset = Dataset()
    >>> dataset.update({"ImageLaterality": "L", "AcquisitionDate": "20270104"})
    >>> read_identity(dataset)
    Identity(eye='OS', date='2027-01-04')
    """
    days = (_read_day(dataset, keyword) for keyword in _DATE_TAGS)
    identity = Identity(
        patient=tidy_id(_read_text(dataset, "PatientID")),
        date=next(filter(None, days), None),
        name=tidy_id(_read_name(dataset)),
        born=_read_day(dataset, "PatientBirthDate"),
    )
    try:
        eyes = set(read_frame_eyes(dataset))
    except ConflictError as conflict:
        raise ConflictError(str(conflict), agreed=identity) from None
    return replace(identity, eye=eyes.pop() if len(eyes) == 1 else None)


def read_frame_eyes(dataset: Dataset) -> list[str | None]:
    """`OD`, `OS` or None for each frame, from its own tags and those of the whole object."""
    frames = [dict(_stated_eyes(item)) for item in frame_items(dataset, "FrameAnatomySequence")]
    eyes_of_frames = {eye for stated in frames for eye in stated.values()}
    # A tag for the whole object has room for one side, so frames of both eyes overrule it.
    whole = {} if {"OD", "OS"} <= eyes_of_frames else dict(_stated_eyes(dataset))
    eyes = []
    for own in frames:
        stated = {f"the DICOM file's {tag}": eye for tag, eye in whole.items()}
        stated |= {f"a frame's {tag}": eye for tag, eye in own.items()}
        sides = {source: Identity(eye=eye) for source, eye in stated.items() if eye != BOTH_EYES}
        shows_both = BOTH_EYES in (own or whole).values()
        eyes.append(None if shows_both else settle(sides).eye)
    return eyes


def _stated_eyes(item: Dataset) -> Iterator[tuple[str, str]]:
    """The name of each tag that gives an eye, and that eye."""
    for keyword, name in _LATERALITY_TAGS.items():
        text = _read_text(item, keyword)
        if eye := text and (BOTH_EYES if text == "B" else name_eye(text)):
            yield name, eye
    sides = {
        _SIDE_CODES.get(_read_text(code, "CodeValue"))
        for sequence, modifiers in _ANATOMY_SEQUENCES.items()
        for part in items_of(item, sequence)
        for code in (part, *items_of(part, modifiers))
    }
    coded = [side for side in sides if side]
    if coded:
        yield "coded anatomy", coded[0] if len(coded) == 1 else BOTH_EYES


def _read_text(dataset: Dataset, keyword: str) -> str:
    value = value_of(dataset, keyword)
    if isinstance(value, MultiValue):  # pydicom parts a value at each backslash
        value = "\\".join(map(str, value))
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    return "" if value is None else str(value).strip(" \0")


def _read_day(dataset: Dataset, keyword: str) -> str | None:
    digits = _read_text(dataset, keyword).replace("-", "").replace(".", "")
    try:
        return parse_date(digits[:8])
    except ValueError:  # anonymisers leave such dates as 00000000
        return None


def _read_name(dataset: Dataset) -> str:
    """Each spelling as "family, given middle". What an anonymiser left there names nobody."""
    spellings = []
    for group in PersonName(_read_text(dataset, "PatientName")).components:
        family, *others = group.split("^")
        given = " ".join(others[:2]).strip()
        if not family.casefold().startswith(("anonym", "unknown")):
            spellings.append(", ".join(filter(None, (family, given))))
    return "=".join(filter(None, spellings))
