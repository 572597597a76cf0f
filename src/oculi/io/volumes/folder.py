"""A volume with a file for each B-scan."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.io.formats import HEADER_BYTES, format_of
from oculi.io.volumes.listing import ScanFile, in_order
from oculi.io.volumes.pictures import decode_scan, measure_pictures, open_picture
from oculi.io.volumes.stack import Size, Stack


def open_folder(files: list[ScanFile], eye: str | None) -> Stack:
    with files[0].open() as file:
        if format_of(file.read(HEADER_BYTES)) == "DICOM":
            from oculi.io.volumes.dicom import open_series  # pydicom is slow to import

            return open_series(files, eye)
        numbers, files = in_order(_numbers_in_names(files), files)
        measure_pictures(len(files), open_picture(file))

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            try:
                with files[index].open() as file:
                    yield decode_scan(open_picture(file), size)
            except (OSError, UnreadableError):
                raise UnreadableError(
                    f"B-scan {numbers[index]} is damaged, or is not a picture"
                ) from None

    return Stack(numbers, decode)


def _numbers_in_names(files: list[ScanFile]) -> list[int]:
    """The one number that differs between names that are otherwise the same."""
    names = [re.split(r"(\d+)", PurePosixPath(file.name).stem.casefold()) for file in files]
    words = {tuple(parts[::2]) for parts in names}
    numbers = [[int(digits) for digits in parts[1::2]] for parts in names]
    if len(words) == 1 and numbers[0]:
        columns = list(zip(*numbers, strict=True))
        varying = [column for column in columns if len(set(column)) > 1] or columns[:1]
        if all(column == varying[0] for column in varying):
            return list(varying[0])
    raise UnreadableError(
        "The B-scans' order is unclear: "
        "the folder must hold one scan's pictures, named alike but for one number"
    )
