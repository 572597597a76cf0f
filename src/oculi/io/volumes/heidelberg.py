"""Heidelberg `.vol` and `.e2e` exports, through eyepy."""

import io
import logging
import struct
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
from eyepy.core.utils import from_e2e_intensity, from_vol_intensity
from eyepy.io.he.e2e_format import TypesEnum
from eyepy.io.he.e2e_reader import HeE2eReader
from eyepy.io.he.vol_reader import vol_format

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, side_of
from oculi.io.pixels import to_raster
from oculi.io.volumes.stack import Stack, measure, of_one_eye
from oculi.io.volumes.vendor import read_id, read_windows_day

logging.getLogger("eyepy").setLevel(logging.CRITICAL)  # its messages can quote a file's content


def open_vol(file: BinaryIO, eye: str | None, resources: ExitStack) -> Stack:
    width, count, depth, ticks, patient = struct.unpack("<12x3I64xQ44x21s", file.read(161))
    numbers = measure(count, depth, width, itemsize=4)
    file.seek(0)
    content = vol_format.parse_stream(file)
    return Stack(
        numbers,
        lambda chosen, _: (
            from_vol_intensity(content.bscans[index].data.copy()) for index in chosen
        ),
        Identity(
            patient=read_id(patient),
            eye=side_of(content.scan_position),
            date=read_windows_day(ticks),
        ),
        lambda: to_raster(content.localizer).pixels if content.localizer.size else None,
    )


def open_e2e(file: BinaryIO, eye: str | None, resources: ExitStack) -> Stack:
    """An export may hold several scans. Of the eye's, the one with the most B-scans is read."""
    if isinstance(file, io.BytesIO):  # eyepy opens only paths
        path = Path(resources.enter_context(tempfile.TemporaryDirectory())) / "volume.e2e"
        path.write_bytes(file.getvalue())
    else:
        path = Path(file.name)
    reader = resources.enter_context(HeE2eReader(path))
    if sum(bool(patient.studies) for patient in reader.patients) > 1:
        raise UnreadableError("This .e2e file holds several patients: export each on their own")
    found = []
    for series in reader.series:
        scans = [
            item for _, item in sorted(series.slices.items()) if TypesEnum.bscanmeta in item.folders
        ]
        sides = series.folders.get(TypesEnum.laterality)
        if scans:
            found.append(
                (side_of(sides[0].data.laterality.name) if sides else None, (series, scans))
            )
    if not found:
        raise UnreadableError("This .e2e file holds no B-scans")
    eye, choices = of_one_eye(found, eye)
    series, scans = max(choices, key=lambda choice: len(choice[1]))
    if sum(len(others) == len(scans) for _, others in choices) > 1:
        raise UnreadableError(
            "This .e2e file holds several like scans of the eye: export the one to be read"
        )
    meta = scans[0].get_meta()
    people = [
        one
        for patient in reader.patients
        if patient.studies
        for one in patient.folders.get(TypesEnum.patient, [])
    ]

    def fundus() -> Pixels | None:
        pictures = series.folders.get(TypesEnum.image)
        return to_raster(pictures[0].data.data).pixels if pictures else None

    return Stack(
        measure(len(scans), meta["size_y"], meta["size_x"], itemsize=2),
        lambda chosen, _: (
            from_e2e_intensity(np.array(scans[index].get_bscan(), np.float32)) for index in chosen
        ),
        Identity.parse(
            patient=people[0].data.patient_id if people else None,
            eye=eye,
            date=str(meta["acquisitionTime"])[:10],
        ),
        fundus,
    )
