"""DICOM volumes: the frames of one file, or a folder with a file for each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, settle
from oculi.io.dicom import number_of_frames, read_dataset, read_frame_eyes, read_identity, read_tags
from oculi.io.dicom.dataset import frame_items, items_of, value_of
from oculi.io.dicom.pixels import decode_frame
from oculi.io.volumes.choice import Scan, are_parallel, choose_scan
from oculi.io.volumes.listing import ScanFile, in_order
from oculi.io.volumes.stack import Size, Stack, measure

_CROSSING_PATTERNS = ("128282", "128283", "128286", "128287", "128288")
"""Radial, cross, circle-raster, circle-radial and grid, in DICOM's context group 4272."""

Line = tuple[float, float, float, float]


def open_dicom(file: BinaryIO, eye: str | None) -> Stack:
    dataset = read_dataset(file)
    _measure(number_of_frames(dataset), dataset)
    contents = frame_items(dataset, "FrameContentSequence")
    stacks = defaultdict(list)
    for frame, side in enumerate(_fill_in(read_frame_eyes(dataset))):
        stacks[side, str(value_of(contents[frame], "StackID"))].append(frame)
    lines = _lines_of(dataset)
    scans = [
        Scan(
            eye=side,
            count=len(frames),
            is_raster=_is_raster(dataset, [lines[frame] for frame in frames]),
            content=frames,
        )
        for (side, _), frames in stacks.items()
    ]
    scan = choose_scan(scans, eye)
    frames = sorted(scan.content, key=lambda one: contents[one].get("InStackPositionNumber") or 0)
    return Stack(
        [frame + 1 for frame in frames],
        lambda chosen, _: (decode_frame(file, dataset, frames[index])[0] for index in chosen),
        replace(read_identity(dataset), eye=scan.eye),
    )


def open_series(files: list[ScanFile], eye: str | None) -> Stack:
    """Ordered by Instance Number, since exports name their files anyhow."""
    tags = {file: _read_tags(file) for file in files}
    identities = [read_identity(dataset) for dataset in tags.values()]
    _check_one_patient(identities)
    by_eye = defaultdict(list)
    for file, side in zip(files, _fill_in([one.eye for one in identities]), strict=True):
        by_eye[side].append(file)
    scans = [
        Scan(
            eye=side,
            count=len(own),
            is_raster=_is_raster(tags[own[0]], [_lines_of(tags[file])[0] for file in own]),
            content=own,
        )
        for side, own in by_eye.items()
    ]
    scan = choose_scan(scans, eye)
    numbers, files = in_order(
        _instance_numbers([tags[file] for file in scan.content]), scan.content
    )
    _measure(len(files), tags[files[0]])

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            with files[index].open() as file:
                yield decode_frame(file, read_dataset(file), 0)[0]

    return Stack(numbers, decode, replace(read_identity(tags[files[0]]), eye=scan.eye))


def _read_tags(scan: ScanFile) -> Dataset:
    with scan.open() as file:
        return read_tags(file)


def _check_one_patient(identities: list[Identity]) -> None:
    known = Identity()
    for identity in identities:
        known = settle({"one B-scan": known, "another": replace(identity, eye=None, date=None)})


def _fill_in(eyes: list[str | None]) -> list[str | None]:
    """If some B-scans state one eye and the rest none, all are of that eye."""
    stated = set(eyes) - {None}
    return [*stated] * len(eyes) if len(stated) == 1 else eyes


def _instance_numbers(datasets: list[Dataset]) -> list[int]:
    series = {dataset.get("SeriesInstanceUID") for dataset in datasets}
    if len(series) > 1 or any(number_of_frames(dataset) > 1 for dataset in datasets):
        raise UnreadableError("The folder holds several DICOM series or volumes: give one of them")
    if any(dataset.get("InstanceNumber") is None for dataset in datasets):
        raise UnreadableError(
            "The B-scans' order is unclear: their DICOM files have no Instance Number"
        )
    return [int(dataset.InstanceNumber) for dataset in datasets]


def _is_raster(dataset: Dataset, lines: list[Line]) -> bool:
    """By where the B-scans lie, and by what the scanner calls their pattern."""
    codes = [
        value_of(code, "CodeValue") for code in items_of(dataset, "ScanPatternTypeCodeSequence")
    ]
    names = f"{value_of(dataset, 'SeriesDescription')} {value_of(dataset, 'ProtocolName')}"
    is_said_to_cross = (
        any(code in _CROSSING_PATTERNS for code in codes) or "radial" in names.lower()
    )
    return len(lines) == 1 or (are_parallel(lines) and not is_said_to_cross)


def _lines_of(dataset: Dataset) -> list[Line]:
    """Where each B-scan starts and ends on the fundus. A line with no length if nothing says."""
    locations = frame_items(dataset, "OphthalmicFrameLocationSequence")
    orientations = frame_items(dataset, "PlaneOrientationSequence")
    lines: list[Line] = []
    for location, orientation in zip(locations, orientations, strict=True):
        points = _numbers(location, "ReferenceCoordinates")
        cosines = _numbers(orientation or dataset, "ImageOrientationPatient")
        if len(points) >= 4:
            lines.append((points[0], points[1], points[-2], points[-1]))
        elif len(cosines) == 6:  # of a row; scanners differ on which axis is depth
            lines.append((0, 0, cosines[0], max(cosines[1:3], key=abs)))
        else:
            lines.append((0, 0, 0, 0))
    return lines


def _numbers(item: Dataset, keyword: str) -> list[float]:
    try:
        return np.array(value_of(item, keyword), float).ravel().tolist()
    except (TypeError, ValueError):
        return []


def _measure(count: int, dataset: Dataset) -> range:
    itemsize = dataset.BitsAllocated // 8 * dataset.SamplesPerPixel
    return measure(count, dataset.Rows, dataset.Columns, itemsize=itemsize)
