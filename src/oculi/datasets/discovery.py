"""Files, folders and manifests to a stream of cases."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import is_dicom

MANIFEST_SUFFIXES = {".csv", ".tsv", ".xlsx"}
RESULTS_MARKER = "oculi-results.db"
"""A folder with this file holds Oculi's own overlays, which must never be graded."""

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "dicomdir", "__macosx", "@eadir", "$recycle.bin"}
NOTE_SUFFIXES = {
    ".txt",
    ".md",
    ".json",
    ".jsonl",
    ".xml",
    ".html",
    ".log",
    ".xls",
    ".docx",
    *MANIFEST_SUFFIXES,
}
_PICTURE_MARKS = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")


def find_cases(inputs: Iterable[Path]) -> Iterator[Case]:
    """One case for each file, each picture below each folder, and each row of each manifest."""
    for path in inputs:
        if path.is_dir():
            yield from (Case(image=file) for file in find_pictures(path))
        elif path.suffix.lower() in MANIFEST_SUFFIXES:
            yield from read_manifest(path)
        else:
            yield Case(image=path)


def find_pictures(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Files below `folder` in natural order, less notes and system files.

    Anything else is kept, even an unknown format or a closed folder: it must show up as an error.
    """
    real = folder.resolve()
    if real in above or os.access(folder / RESULTS_MARKER, os.F_OK):
        return
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name + "/" * entry.is_dir()
                for entry in entries
                if not is_system_name(entry.name)
            ]
    except OSError:
        yield folder
        return
    for name in sorted(names, key=natural_key):
        if name.endswith("/"):
            yield from find_pictures(folder / name, (*above, real))
        elif not _is_note(folder / name):
            yield folder / name


def is_system_name(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def natural_key(name: str) -> tuple[str, str]:
    """Sorts 2.jpg before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _is_note(path: Path) -> bool:
    if path.suffix.lower() not in NOTE_SUFFIXES:
        return False
    try:
        with path.open("rb") as file:
            header = file.read(132)
    except OSError:
        return True
    return not (header.startswith(_PICTURE_MARKS) or is_dicom(header))
