"""A folder with a file for each B-scan."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.io.formats import HEADER_BYTES, format_of
from oculi.io.volumes.order import in_order
from oculi.io.volumes.pictures import decode_scan, measure_pictures, open_picture
from oculi.io.volumes.stack import Size, Stack

_NOT_SCANS = {".txt", ".md", ".json", ".xml", ".csv", ".xlsx", ".ini", ".db", ".log", ".pdf"}


def list_scans(folder: Path) -> list[Path]:
    """The folder's own files, less notes and system files."""
    try:
        files = [
            path
            for path in sorted(folder.iterdir())
            if not (
                path.name.startswith(".")
                or path.name == "DICOMDIR"
                or path.suffix.lower() in _NOT_SCANS
            )
            and not path.is_dir()
        ]
    except OSError as error:
        raise UnreadableError(f"The volume's folder cannot be opened: {error.strerror}") from None
    if not files:
        raise UnreadableError("The volume's folder holds no B-scans")
    return files


def open_folder(files: list[Path], eye: str | None) -> Stack:
    with files[0].open("rb") as file:
        if format_of(file.read(HEADER_BYTES)) == "DICOM":
            from oculi.io.volumes.dicom import open_series  # pydicom is slow to import

            return open_series(files, eye)
        numbers, files = in_order(_numbers_in_names(files), files)
        measure_pictures(len(files), open_picture(file))

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            try:
                with files[index].open("rb") as file:
                    yield decode_scan(open_picture(file), size)
            except (OSError, UnreadableError):
                raise UnreadableError(
                    f"B-scan {numbers[index]} is damaged, or is not a picture"
                ) from None

    return Stack(numbers, decode)


def _numbers_in_names(files: list[Path]) -> list[int]:
    """The one number that differs between names that are otherwise the same."""
    names = [re.split(r"(\d+)", path.stem.casefold()) for path in files]
    if len({tuple(parts[::2]) for parts in names}) == 1 and len(names[0]) > 1:
        columns = [
            list(map(int, column)) for column in zip(*(parts[1::2] for parts in names), strict=True)
        ]
        varying = [column for column in columns if len(set(column)) > 1] or columns[:1]
        if all(column == varying[0] for column in varying):
            return varying[0]
    raise UnreadableError(
        "The B-scans' order is unclear: the folder must hold one scan's pictures, named alike but for one number"
    )
