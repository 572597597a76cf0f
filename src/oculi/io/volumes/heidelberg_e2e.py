"""Heidelberg `.e2e` exports: a chain of directories, which list each patient's records.

The layout is the one that eyepy documents. Its reader takes only a path, which an upload lacks,
and needs metadata that some exports leave out.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, settle
from oculi.io.pixels import check_size, to_raster
from oculi.io.volumes.choice import Scan, are_parallel, choose_scan
from oculi.io.volumes.heidelberg_vol import RADIAL_PATTERN, to_display
from oculi.io.volumes.stack import Size, Stack, measure
from oculi.io.volumes.vendor import read_array, read_id, read_windows_day, unpack

MOST_RECORDS = 500_000

_MAIN_DIRECTORY = 36
_DIRECTORY_BYTES = 52
_ENTRY = struct.Struct("<4xII4x4i4xI4x")
_RECORD_HEADER_BYTES = 60
_IMAGE_HEADER_BYTES = 20

# Types of record.
_PATIENT = 9
_SCAN_METADATA = 10004
_IMAGE = 2**30
_EYE_OFFSETS = {11: 14, 3: 4, 59: 14}
"""The types that hold an `R` or an `L`, and where they hold it."""

# Types of image.
_FUNDUS = 0x02010201
_B_SCAN = 0x02200201


@dataclass(frozen=True)
class _Record:
    patient: int
    study: int
    series: int
    slice: int
    type: int
    offset: int
    size: int


@dataclass(frozen=True)
class _Series:
    records: list[_Record]
    scans: list[_Record]
    """Its B-scans, in order."""


def open_e2e(file: BinaryIO, eye: str | None) -> Stack:
    """An export may hold several scans. Of the eye's rasters, that with most B-scans is read."""
    records = _list_records(file)
    by_series = defaultdict(list)
    for record in records:
        by_series[record.patient, record.study, record.series].append(record)
    scans = [scan for own in by_series.values() if (scan := _describe_series(file, own))]
    if not scans:
        raise UnreadableError("This .e2e file holds no B-scans")
    if len({scan.content.scans[0].patient for scan in scans}) > 1:
        raise UnreadableError("This .e2e file holds several patients: export each on their own")
    scan = choose_scan(scans, eye)
    series = scan.content
    numbers = measure(scan.count, *_shape_of(file, series.scans[0]), itemsize=2)

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        return (_levels()[_read_image(file, series.scans[index], "<u2")] for index in chosen)

    def fundus() -> Pixels | None:
        images = _images(file, series.records, _FUNDUS)
        return to_raster(_read_image(file, images[0], "u1")).pixels if images else None

    people = [
        one for one in _of_type(records, _PATIENT, 127) if one.patient == series.scans[0].patient
    ]
    metadata = _of_type(series.records, _SCAN_METADATA, 96)
    identity = Identity(
        patient=read_id(*unpack(file, people[0].offset + 102, "25s")) if people else None,
        eye=scan.eye,
        date=read_windows_day(*unpack(file, metadata[0].offset + 88, "<Q")) if metadata else None,
    )
    return Stack(numbers, decode, identity, fundus)


def _list_records(file: BinaryIO) -> list[_Record]:
    """The main directory points to the last of the others, and each to the one before it."""
    records = []
    entries = 0
    visited = {_MAIN_DIRECTORY}
    (position,) = unpack(file, _MAIN_DIRECTORY + 40, "<I")
    position = position or _MAIN_DIRECTORY + _DIRECTORY_BYTES
    while position and position not in visited:
        visited.add(position)
        count, _, previous = unpack(file, position + 36, "<3I")
        entries += max(count, 1)
        if entries > MOST_RECORDS:
            raise UnreadableError(f"This .e2e file has more than {MOST_RECORDS:,} records")
        (table,) = unpack(file, position + _DIRECTORY_BYTES, f"{count * _ENTRY.size}s")
        for start, size, patient, study, series, place, kind in _ENTRY.iter_unpack(table):
            if start and size:  # the rest of a directory is left empty
                offset = start + _RECORD_HEADER_BYTES
                records.append(_Record(patient, study, series, place, kind, offset, size))
        position = previous
    return sorted(records, key=lambda record: record.offset)


def _describe_series(file: BinaryIO, records: list[_Record]) -> Scan[_Series] | None:
    by_slice = {record.slice: record for record in reversed(_images(file, records, _B_SCAN))}
    if not by_slice:
        return None
    metadata = _of_type(records, _SCAN_METADATA, 76)
    lines = [unpack(file, record.offset + 12, "<4f") for record in metadata]
    patterns = [unpack(file, record.offset + 72, "<I")[0] for record in metadata]
    return Scan(
        eye=_read_eye(file, records),
        count=len(by_slice),
        is_raster=len(by_slice) == 1 or (RADIAL_PATTERN not in patterns and are_parallel(lines)),
        content=_Series(records, [by_slice[place] for place in sorted(by_slice)]),
    )


def _read_eye(file: BinaryIO, records: list[_Record]) -> str | None:
    stated = {}
    for kind, offset in _EYE_OFFSETS.items():
        for record in _of_type(records, kind, offset + 1):
            (letter,) = unpack(file, record.offset + offset, "c")
            if eye := {b"R": "OD", b"L": "OS"}.get(letter):
                stated[f"a record of type {kind} in the .e2e file"] = Identity(eye=eye)
    return settle(stated).eye


def _of_type(records: list[_Record], kind: int, least_size: int) -> list[_Record]:
    return [record for record in records if record.type == kind and record.size >= least_size]


def _images(file: BinaryIO, records: list[_Record], kind: int) -> list[_Record]:
    images = _of_type(records, _IMAGE, _IMAGE_HEADER_BYTES + 1)
    return [record for record in images if unpack(file, record.offset + 4, "<I") == (kind,)]


def _shape_of(file: BinaryIO, image: _Record) -> tuple[int, int]:
    height, width = unpack(file, image.offset + 12, "<2I")
    check_size(width, height)
    return height, width


def _read_image(file: BinaryIO, image: _Record, dtype: str) -> NDArray[Any]:
    return read_array(file, image.offset + _IMAGE_HEADER_BYTES, dtype, _shape_of(file, image))


@cache
def _levels() -> NDArray[np.uint8]:
    """The grey level of each 16-bit float: 6 bits of exponent, then 10 of mantissa.

    The mantissa is read from its lowest bit, as eyepy and OCT-Converter both read it.
    """
    codes = np.arange(2**16)
    mantissa = 1 + sum((codes >> bit & 1) / 2 ** (bit + 1) for bit in range(10))
    intensities = (mantissa * 2.0 ** ((codes >> 10) - 63)).astype(np.float32)
    return to_display(np.where(intensities > 1.99, 0, intensities))  # that marks no data
