"""Walk a folder, a ZIP file or a DICOMDIR for the files that may be pictures."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from oculi.core.errors import UnreadableError
from oculi.io.archives import Archive
from oculi.io.files import find_in_archive, is_archive, open_file
from oculi.io.formats import HEADER_BYTES, PICTURES, format_of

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

Member = tuple[str, Callable[[], bytes]]
"""A file's path in a ZIP, and a function that gives its bytes or raises UnreadableError."""


def is_container(path: Path) -> bool:
    """Whether a path that the user named stands for many files: a folder, ZIP or DICOMDIR.

    >>> is_container(Path(".")), is_container(Path("a.jpg"))
    (True, False)
    """
    return os.path.isdir(path) or _is_dicomdir(path) or is_archive(path)  # noqa: PTH112


def find_pictures(container: Path) -> Iterator[Path]:
    """The files in a container, in natural order, without notes, system files and pipes.

    Anything else is kept, even an unknown format, a broken link or a folder that cannot be opened,
    so that it shows up as an error. Links are followed, except back into a folder being walked.

        photographs = list(find_pictures(Path("clinic")))
    """
    if _is_dicomdir(container):
        return _walk_dicomdir(container)
    if is_archive(container):
        return _walk_archive(container)
    return _walk(container, ancestors=())


def unpack(file: BinaryIO) -> Iterator[Member]:
    """The members of an open ZIP file that a folder would give. Inner ZIP files are entered.

    for name, read in unpack(io.BytesIO(upload)):
        record = predictor.predict(read(), name=name)
    """
    return list_members(Archive(file))


def list_members(archive: Archive) -> Iterator[Member]:
    """As `unpack`, for an archive that is open already."""
    paths = [PurePosixPath(name) for name in archive.members]
    results = {path.parent for path in paths if path.name == RESULTS_MARKER}
    for path in sorted(paths, key=lambda path: [natural_key(part) for part in path.parts]):
        name = str(path)
        if any(map(is_system_name, path.parts)) or not results.isdisjoint(path.parents):
            continue
        if path.suffix.lower() == ".zip":
            yield from _list_inner(archive, name)
        elif not _is_note(name, partial(archive.read, name, most=HEADER_BYTES)):
            yield name, partial(archive.read, name)


def is_clutter(name: str, header: bytes) -> bool:
    """Whether a folder's walk would pass over a file with this name and these first bytes.

    >>> is_clutter("clinic/Thumbs.db", b""), is_clutter("a.jpg", b"")
    (True, False)
    """
    return any(map(is_system_name, PurePosixPath(name).parts)) or _is_note(name, lambda: header)


def is_manifest(path: Path) -> bool:
    """Whether an input is a spreadsheet. A picture that is named like one is a picture."""
    if path.suffix.lower() not in MANIFEST_SUFFIXES or path.is_dir():
        return False
    return not path.is_file() or _is_note(path.name, partial(_read_header, path))


def is_system_name(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def natural_key(name: str) -> tuple[str, str]:
    """Sorts 2.jpg before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _walk(folder: Path, ancestors: tuple[str, ...]) -> Iterator[Path]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors or os.access(folder / RESULTS_MARKER, os.F_OK):
        return
    try:
        with os.scandir(folder) as entries:
            names = [_name_of(entry) for entry in entries if not is_system_name(entry.name)]
    except OSError:
        yield folder
        return
    for name in sorted(filter(None, names), key=natural_key):
        path = folder / name
        if name.endswith("/"):
            yield from _walk(path, (*ancestors, real_path))
        elif path.suffix.lower() == ".zip" and is_archive(path):
            yield from _walk_archive(path)
        elif not _is_note(name, partial(_read_header, path)):
            yield path


def _name_of(entry: os.DirEntry[str]) -> str | None:
    """With a slash after a folder's, and None for a pipe, socket or device."""
    try:
        if entry.is_dir():
            return entry.name + "/"
        is_file = entry.is_file() or stat.S_ISREG(entry.stat().st_mode)
        return entry.name if is_file else None
    except OSError:  # such as a broken link, which counts as an unreadable file
        return entry.name


def _walk_archive(path: Path) -> Iterator[Path]:
    try:
        archive, _ = find_in_archive(path)
    except UnreadableError:
        yield path  # reading it says why
        return
    yield from (path / name for name, _ in list_members(archive))


def _list_inner(archive: Archive, name: str) -> Iterator[Member]:
    try:
        inner = archive.open_inner(name)
    except UnreadableError:
        yield name, partial(archive.read, name)  # reading it says why
        return
    yield from ((f"{name}/{member}", read) for member, read in list_members(inner))


def _is_dicomdir(path: Path) -> bool:
    return path.name.upper() == "DICOMDIR" and os.path.isfile(path)  # noqa: PTH113


def _walk_dicomdir(path: Path) -> Iterator[Path]:
    """An index that cannot be read is kept, so that it shows up as an error."""
    from oculi.io.dicom.directory import list_files  # pydicom is slow to import

    try:
        return iter(list_files(path))
    except UnreadableError:
        return iter([path])


def _is_note(name: str, read_header: Callable[[], bytes]) -> bool:
    """A picture is no note, whatever its suffix."""
    if PurePosixPath(name).suffix.lower() not in NOTE_SUFFIXES:
        return False
    try:
        return format_of(read_header()) not in PICTURES
    except (UnreadableError, OSError):
        return True


def _read_header(path: Path) -> bytes:
    with open_file(path) as file:
        return file.read(HEADER_BYTES)
