"""The files of a volume that has one for each B-scan, in a folder or a ZIP file."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from oculi.core.errors import UnreadableError
from oculi.io.archives import Archive
from oculi.io.discovery import NOTE_SUFFIXES, is_system_name
from oculi.io.files import File, file_on_disk, find_in_archive, is_archive, open_file
from oculi.io.formats import format_of

_NOT_SCANS = {*NOTE_SUFFIXES, ".ini", ".db", ".pdf"}


@dataclass(frozen=True)
class ScanFile:
    name: str
    open: Callable[[], BinaryIO]


def list_scans(source: File) -> list[ScanFile] | None:
    """The files in a folder or ZIP file, less notes and system files. None for any other file."""
    if isinstance(source, bytes):
        is_zip = format_of(source) == "ZIP"
        return _list_archive(Archive(io.BytesIO(source)), ".") if is_zip else None
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112 (False where Path would raise)
        return _list_folder(path)
    if file_on_disk(path) == path and not is_archive(path):
        return None
    archive, inside = find_in_archive(path)
    return None if inside in archive.members else _list_archive(archive, inside)


def in_order(numbers: list[int], files: list[ScanFile]) -> tuple[list[int], list[ScanFile]]:
    """Sort B-scans by number, and refuse a gap or a repeat."""
    pairs = sorted(zip(numbers, files, strict=True), key=lambda pair: pair[0])
    for (before, _), (after, _) in pairwise(pairs):
        if after == before:
            raise UnreadableError(f"Two files are B-scan {after}: keep one scan in each folder")
        if after > before + 1:
            raise UnreadableError(f"B-scan {before + 1} is missing from the volume's folder")
    return [number for number, _ in pairs], [file for _, file in pairs]


def _list_folder(folder: Path) -> list[ScanFile]:
    try:
        paths = [path for path in sorted(folder.iterdir()) if _may_be_scan(path.name)]
        # A broken link is kept, so that its B-scan is reported. A pipe is not.
        paths = [path for path in paths if path.is_file() or not path.exists()]
    except OSError as error:
        raise UnreadableError(f"The volume's folder cannot be opened: {error.strerror}") from None
    if not paths:
        raise UnreadableError("The volume's folder holds no B-scans")
    return [ScanFile(path.name, partial(open_file, path)) for path in paths]


def _list_archive(archive: Archive, inside: str) -> list[ScanFile]:
    """Those directly in the folder `inside` or, if there are none, in the one folder below it."""
    paths = [
        path
        for path in map(PurePosixPath, sorted(archive.members))
        if path.is_relative_to(inside) and all(map(_may_be_scan, path.parts))
    ]
    paths = [path for path in paths if path.parent == PurePosixPath(inside)] or paths
    if len({path.parent for path in paths}) != 1:
        raise UnreadableError("The ZIP file must hold one folder of B-scans, or one volume's file")
    return [ScanFile(path.name, partial(_open_member, archive, str(path))) for path in paths]


def _open_member(archive: Archive, name: str) -> BinaryIO:
    return io.BytesIO(archive.read(name))


def _may_be_scan(name: str) -> bool:
    return not is_system_name(name) and PurePosixPath(name).suffix.lower() not in _NOT_SCANS
