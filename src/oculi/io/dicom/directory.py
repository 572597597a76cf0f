"""A DICOMDIR: the index of the files on a disc or in an export."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from pydicom import Dataset

from oculi.core.errors import UnreadableError
from oculi.io.dicom.dataset import items_of, read_tags, value_of
from oculi.io.files import open_file

_WITHOUT_PIXELS = ("SR DOCUMENT", "KEY OBJECT DOC", "PRESENTATION", "ENCAP DOC", "MEASUREMENT")


def list_files(index: Path) -> list[Path]:
    """The images that a DICOMDIR names, in its order. One that is missing is listed too."""
    try:
        with open_file(index) as file:
            records = items_of(read_tags(file), "DirectoryRecordSequence")
    except Exception as error:  # pydicom raises nearly anything on damaged bytes
        raise UnreadableError("The DICOMDIR is truncated or damaged") from error
    names_in = cache(_names_in)
    files = [_find(index.parent, parts, names_in) for parts in map(_path_of, records) if parts]
    if not files:
        raise UnreadableError("The DICOMDIR names no image")
    return list(dict.fromkeys(files))


def _path_of(record: Dataset) -> list[str]:
    """The parts of a record's path, or none if it is no image's. No part leads upward."""
    value = value_of(record, "ReferencedFileID")
    if not value or value_of(record, "DirectoryRecordType") in _WITHOUT_PIXELS:
        return []
    text = value if isinstance(value, str) else "/".join(map(str, value))
    parts = text.replace(":", "_").split("/")
    return ["_" if part.strip() == ".." else part.strip() for part in parts if part]


def _find(folder: Path, parts: list[str], names_in: Callable[[Path], dict[str, str]]) -> Path:
    """The index is in capitals, but a disc may be mounted or copied in lower case."""
    for part in parts:
        is_exact = os.path.lexists(folder / part)
        folder /= part if is_exact else names_in(folder).get(part.casefold(), part)
    return folder


def _names_in(folder: Path) -> dict[str, str]:
    try:
        return {path.name.casefold(): path.name for path in folder.iterdir()}
    except (OSError, ValueError):
        return {}
