"""A DICOM file's tags."""

import io
import warnings
import zlib
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset, filereader, uid

from oculi.core.errors import UnreadableError

# pydicom's warnings about malformed values quote them, and they may be a patient's name or id.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.disabled = True

MOST_FRAMES = 20_000
MOST_INFLATED_BYTES = 512 * 1024**2

TRANSFER_SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)
"""All whose pixels Oculi decodes."""

_PHOTOGRAPHY_CLASSES = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
)


def read_tags(file: BinaryIO) -> Dataset:
    """All that comes before the pixels, with or without a preamble and file meta.

    with open_file(path) as file:
        identity = read_identity(read_tags(file))
    """
    return _parse(file, stop_before_pixels=True)


def read_dataset(file: BinaryIO) -> Dataset:
    """Read the tags, leaving large values on disk, and check that the pixels can be decoded."""
    dataset = _parse(file, defer_size="1 MB")
    syntax = dataset.file_meta.TransferSyntaxUID
    if "DirectoryRecordSequence" in dataset:
        raise UnreadableError("This DICOMDIR is only an index: give the folder that it came in")
    if "EncapsulatedDocument" in dataset:
        raise UnreadableError(
            "This DICOM file holds no pixels, but a document: save that as a PDF, or send the image"
        )
    if not all(keyword in dataset for keyword in ("PixelData", "Rows", "Columns")):
        raise UnreadableError(
            "This DICOM file holds no pixels: it is a report or raw data, or is truncated"
        )
    if syntax not in TRANSFER_SYNTAXES:
        name = syntax.name if syntax.is_transfer_syntax else "of this file"
        raise UnreadableError(
            f"Oculi has no codec for the DICOM compression {name}: export it uncompressed"
        )
    return dataset


def _parse(file: BinaryIO, **options: Any) -> Dataset:
    file.seek(0)
    header = file.read(132)
    if header[128:] != b"DICM":
        file.seek(0)
        if header.startswith((b"DICM", bytes(128))):  # a marker or a preamble, but not both
            tags = file.read().removeprefix(bytes(128)).removeprefix(b"DICM")
            return _parse(io.BytesIO(tags), **options | {"defer_size": None})
    _check_inflated_size(file)
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True, **options)
    if not value_of(dataset.file_meta, "TransferSyntaxUID"):
        is_implicit, is_little_endian = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else explicit
        )
    return dataset


def _check_inflated_size(file: BinaryIO) -> None:
    """pydicom inflates a deflated file whole, however large it turns out. Start at the meta."""
    meta = filereader.read_dataset(
        file, is_implicit_VR=False, is_little_endian=True, stop_when=lambda tag, *_: tag.group != 2
    )
    if value_of(meta, "TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    size = 0
    while not inflater.eof and (block := file.read(2**14)):
        size += len(inflater.decompress(block))
        if size > MOST_INFLATED_BYTES:
            raise UnreadableError("This deflated DICOM file is past the limit of 512 MB unpacked")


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
