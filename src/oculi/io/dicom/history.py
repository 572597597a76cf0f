"""What a DICOM object says of the patient's history, for a model that reads one."""

import re

from pydicom import Dataset

from oculi.io.dicom.dataset import value_of

_UNITS_IN_A_YEAR = {"Y": 1, "M": 12, "W": 52, "D": 365}
_SEXES = {"F": "female", "M": "male"}


def read_history(dataset: Dataset) -> dict[str, str]:
    """`age` in whole years, and `sex`. One that the tags do not give is empty.

    >>> dataset = Dataset()
    >>> dataset.update({"PatientBirthDate": "19700615", "StudyDate": "20270104", "PatientSex": "F"})
    >>> read_history(dataset)
    {'age': '56', 'sex': 'female'}
    """
    return {"age": _read_age(dataset), "sex": _SEXES.get(_text(dataset, "PatientSex"), "")}


def _read_age(dataset: Dataset) -> str:
    if stated := re.fullmatch(r"(\d{1,3})([YMWD])", _text(dataset, "PatientAge")):
        return str(int(stated[1]) // _UNITS_IN_A_YEAR[stated[2]])
    born = _text(dataset, "PatientBirthDate")
    seen = _text(dataset, "StudyDate")
    if all(re.fullmatch(r"[12]\d{7}", day) for day in (born, seen)):
        return str((int(seen) - int(born)) // 10_000)  # both are YYYYMMDD
    return ""


def _text(dataset: Dataset, keyword: str) -> str:
    return str(value_of(dataset, keyword) or "").strip(" \0").upper()
