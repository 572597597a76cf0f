"""Walk a folder for the files that may be pictures."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from oculi.io.formats import HEADER_BYTES, format_of

MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"}
RESULTS_MARKER = "oculi-results.db"
"""A folder with this file holds Oculi's own overlays, which must never be graded."""

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "dicomdir", "__macosx", "@eadir", "$recycle.bin"}
NOTE_SUFFIXES = {
    ".md",
    ".json",
    ".jsonl",
    ".xml",
    ".html",
    ".log",
    ".docx",
    ".parquet",
    *MANIFEST_SUFFIXES,
}
_PICTURE_FORMATS = ("JPEG", "PNG", "TIFF", "DICOM")


def find_pictures(folder: Path) -> Iterator[Path]:
    """The files below `folder` in natural order, without notes and system files.

    Anything else is kept, even an unknown format, a broken link or a folder that cannot be opened,
    so that it shows up as an error. Links are followed, except back into a folder being walked.

        photographs = list(find_pictures(Path("clinic")))
    """
    return _walk(folder, ancestors=())


def _walk(folder: Path, ancestors: tuple[str, ...]) -> Iterator[Path]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors or os.access(folder / RESULTS_MARKER, os.F_OK):
        return
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name + "/" if _is_folder(entry) else entry.name
                for entry in entries
                if not is_system_name(entry.name)
            ]
    except OSError:
        yield folder
        return
    for name in sorted(names, key=natural_key):
        if name.endswith("/"):
            yield from _walk(folder / name, (*ancestors, real_path))
        elif not _is_note(folder / name):
            yield folder / name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """An entry that cannot be examined, such as a link to itself, counts as an unreadable file."""
    try:
        return entry.is_dir()
    except OSError:
        return False


def is_manifest(path: Path) -> bool:
    """Whether an input is a spreadsheet. A picture that is named like one is a picture."""
    is_named_so = path.suffix.lower() in MANIFEST_SUFFIXES and not path.is_dir()
    return is_named_so and (not path.is_file() or _is_note(path))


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
            header = file.read(HEADER_BYTES)
    except OSError:
        return True
    return format_of(header) not in _PICTURE_FORMATS
