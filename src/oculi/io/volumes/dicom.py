"""DICOM volumes: the frames of one file, or a folder with a file for each."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from numpy.typing import NDArray
from pydicom.pixels import iter_pixels

from oculi.core.errors import UnreadableError
from oculi.core.identity import settle
from oculi.io.dicom import number_of_frames, read_dataset, read_frame_eyes, read_identity
from oculi.io.dicom.dataset import frame_items
from oculi.io.dicom.pixels import as_displayed, describe_decoding_failure
from oculi.io.volumes.order import in_order
from oculi.io.volumes.stack import Size, Stack, measure, of_one_eye


def open_dicom(file: BinaryIO, eye: str | None, resources: ExitStack) -> Stack:
    dataset = read_dataset(file)
    count = len(_measure(number_of_frames(dataset), dataset))
    eye, frames = of_one_eye(list(zip(read_frame_eyes(dataset), range(count), strict=True)), eye)
    contents = frame_items(dataset, "FrameContentSequence")
    frames.sort(key=lambda frame: contents[frame].get("InStackPositionNumber") or 0)
    return Stack(
        [frame + 1 for frame in frames],
        lambda chosen, _: _decode(file, dataset, [frames[index] for index in chosen]),
        replace(read_identity(dataset), eye=eye),
    )


def open_series(files: list[Path], eye: str | None) -> Stack:
    """Ordered by Instance Number, since exports name their files anyhow."""
    tags = {path: pydicom.dcmread(path, stop_before_pixels=True) for path in files}
    patient = replace(read_identity(tags[files[0]]), eye=None)
    for dataset in tags.values():
        another = replace(read_identity(dataset), eye=None, date=None)
        patient = settle({"one B-scan": patient, "another": another})
    eye, files = of_one_eye([(read_identity(tags[path]).eye, path) for path in files], eye)
    if len({tags[path].get("SeriesInstanceUID") for path in files}) > 1 or any(
        number_of_frames(tags[p]) > 1 for p in files
    ):
        raise UnreadableError("The folder holds several DICOM series or volumes: give one of them")
    if any(tags[path].get("InstanceNumber") is None for path in files):
        raise UnreadableError(
            "The B-scans' order is unclear: their DICOM files have no Instance Number"
        )
    numbers, files = in_order([int(tags[path].InstanceNumber) for path in files], files)
    _measure(len(files), tags[files[0]])

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            with files[index].open("rb") as file:
                dataset = read_dataset(file)
                _measure(1, dataset)
                yield from _decode(file, dataset, [0])

    return Stack(numbers, decode, replace(patient, eye=eye))


def _measure(count: int, dataset: pydicom.Dataset) -> range:
    return measure(
        count,
        dataset.Rows,
        dataset.Columns,
        itemsize=dataset.BitsAllocated // 8 * dataset.SamplesPerPixel,
    )


def _decode(file: BinaryIO, dataset: pydicom.Dataset, frames: list[int]) -> Iterator[NDArray[Any]]:
    """Given the file, pydicom reads only these frames. It cannot do so if the whole file is deflated."""
    source = dataset if dataset.file_meta.TransferSyntaxUID.is_deflated else file
    try:
        for frame in iter_pixels(source, indices=frames):
            yield as_displayed(frame, dataset)
    except (RuntimeError, ValueError):
        raise UnreadableError(describe_decoding_failure(dataset)) from None
