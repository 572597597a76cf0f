"""A DICOM file's tags."""

import warnings
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset, uid
from pydicom.pixels import get_decoder

from oculi.core.errors import UnreadableError
from oculi.extras import install_hint

# pydicom's warnings about malformed values quote them, and they may be a patient's name or id.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.disabled = True

MOST_FRAMES = 20_000

_PHOTOGRAPHY_CLASSES = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
)


def read_tags(file: BinaryIO) -> Dataset:
    """All that comes before the pixels."""
    file.seek(0)
    return pydicom.dcmread(file, stop_before_pixels=True)


def read_dataset(file: BinaryIO) -> Dataset:
    """Read the tags, leaving large values on disk, and check that the pixels can be decoded."""
    file.seek(0)
    dataset = pydicom.dcmread(file, defer_size="1 MB")
    if "PixelData" not in dataset:
        raise UnreadableError(
            "This DICOM file holds no pixels: it is a report or raw data, or is truncated"
        )
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        is_available = get_decoder(syntax).is_available
    except NotImplementedError:
        raise UnreadableError(f"No codec exists for the DICOM compression {syntax.name}") from None
    if not is_available:
        raise UnreadableError(f"The codec for {syntax.name} is missing. {install_hint('formats')}")
    return dataset


def value_of(dataset: Dataset, keyword: str) -> Any:
    """A tag's value, or None if it is absent or too malformed for pydicom to convert."""
    try:
        return dataset.get(keyword)
    except Exception:
        return None


def items_of(dataset: Dataset, keyword: str) -> list[Dataset]:
    """A sequence's items, or none if the tag is absent or is no sequence."""
    value = value_of(dataset, keyword)
    return list(value) if isinstance(value, pydicom.Sequence) else []


def frame_items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """For each frame, its item of a functional group: its own, the shared one, or an empty one."""
    groups = items_of(dataset, "SharedFunctionalGroupsSequence")
    shared = [item for group in groups for item in items_of(group, keyword)] or [Dataset()]
    groups = items_of(dataset, "PerFrameFunctionalGroupsSequence")
    own = [(items_of(group, keyword) or shared)[0] for group in groups]
    count = number_of_frames(dataset)
    return own[:count] + shared[:1] * (count - len(own))


def number_of_frames(dataset: Dataset) -> int:
    count = int(dataset.get("NumberOfFrames") or 1)
    if not 0 < count <= MOST_FRAMES:
        raise UnreadableError(f"The DICOM file has {count} frames: the limit is {MOST_FRAMES:,}")
    return count


def holds_volume(dataset: Dataset) -> bool:
    """Whether the frames are B-scans: they are said to be OCT, or are grey and not photographs."""
    sop_class = value_of(dataset, "SOPClassUID")
    is_tomography = sop_class == uid.OphthalmicTomographyImageStorage
    is_oct = is_tomography or value_of(dataset, "Modality") == "OPT"
    is_grey = str(value_of(dataset, "PhotometricInterpretation")).startswith("MONOCHROME")
    are_scans = is_oct or (is_grey and sop_class not in _PHOTOGRAPHY_CLASSES)
    return are_scans and number_of_frames(dataset) > 1
