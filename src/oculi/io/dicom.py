"""DICOM files to pixels."""

import contextlib
import io
import warnings
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pydicom
from numpy.typing import NDArray
from PIL import Image
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.uid import JPEGBaseline8Bit
from pydicom.valuerep import PersonName

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, parse_date, side_of
from oculi.extras import install_hint
from oculi.io.pixels import check_size, to_rgb

# pydicom's warnings about malformed values quote them, and they may be a patient's name or id.
warnings.filterwarnings("ignore", module="pydicom")
pydicom.config.logger.disabled = True


def read_dataset(file: BinaryIO) -> pydicom.Dataset:
    """Read the tags, leaving large values on disk, and check that the pixels can be decoded."""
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


def decode_dicom(
    file: BinaryIO, *, short_side: int | None
) -> tuple[Pixels, tuple[int, int], Identity]:
    """Decode a single-frame object of any SOP class. Return its pixels, which `short_side` may reduce, and size."""
    dataset = read_dataset(file)
    check_size(dataset.Columns, dataset.Rows)
    frames = number_of_frames(dataset)
    if frames > 1:
        raise UnreadableError(
            f"This DICOM file holds {frames} frames: it is a volume or series, not a photograph"
        )
    try:
        reduced = _decode_reduced(dataset, short_side) if short_side else None
        array = pixel_array(dataset) if reduced is None else reduced  # both turn YBR into RGB
    except (RuntimeError, ValueError, OSError):
        raise UnreadableError(describe_decoding_failure(dataset)) from None
    return (
        to_rgb(as_displayed(array, dataset)),
        (dataset.Columns, dataset.Rows),
        read_identity(dataset),
    )


def read_identity(dataset: pydicom.Dataset) -> Identity:
    """The patient, the eye and the study's date, as far as the tags state them."""
    eyes = [side_of(dataset.get(keyword)) for keyword in ("ImageLaterality", "Laterality")]
    day = str(dataset.get("StudyDate") or "")
    identity = Identity.parse(
        patient=str(dataset.get("PatientID") or ""),
        eye=eyes[0] or eyes[1],
        date=day,
        name=_read_name(dataset),
    )
    with contextlib.suppress(ValueError):  # anonymisers leave such dates as 00000000
        return replace(identity, born=parse_date(str(dataset.get("PatientBirthDate") or "")))
    return identity


def _read_name(dataset: pydicom.Dataset) -> str:
    """Each spelling as "family, given middle". What an anonymiser left there names nobody."""
    spellings = []
    for group in PersonName(str(dataset.get("PatientName") or "")).components:
        family, *others = group.split("^")
        given = " ".join(others[:2]).strip()
        if not family.casefold().startswith(("anonym", "unknown")):
            spellings.append(", ".join(filter(None, (family, given))))
    return "=".join(filter(None, spellings))


def number_of_frames(dataset: pydicom.Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def as_displayed(frame: NDArray[Any], dataset: pydicom.Dataset) -> NDArray[Any]:
    """Look up a palette's colours, and invert MONOCHROME1."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(frame, dataset)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        white = -1 if dataset.PixelRepresentation else 2**dataset.BitsStored - 1
        return np.subtract(white, frame, dtype=frame.dtype)
    return frame


def _decode_reduced(dataset: pydicom.Dataset, short_side: int) -> Pixels | None:
    """Most cameras wrap an ordinary JPEG, which decodes many times faster at a reduced scale."""
    is_baseline = dataset.file_meta.TransferSyntaxUID == JPEGBaseline8Bit
    if not is_baseline or dataset.PhotometricInterpretation not in ("YBR_FULL", "YBR_FULL_422"):
        return None
    image = Image.open(
        io.BytesIO(get_frame(dataset.PixelData, 0, number_of_frames=1)), formats=["JPEG"]
    )
    if image.size != (dataset.Columns, dataset.Rows) or image.info.get("adobe_transform") == 0:
        return None  # the JPEG and the tags disagree, which is for pydicom to settle
    image.draft(None, (short_side, short_side))
    return np.asarray(image) if image.width < dataset.Columns else None


def describe_decoding_failure(dataset: pydicom.Dataset) -> str:
    """Name the likely cause when the codec rejects the pixel data."""
    is_compressed = dataset.file_meta.TransferSyntaxUID.is_compressed
    if is_compressed and "zeiss" in str(dataset.get("Manufacturer", "")).lower():
        return "Zeiss scrambles the frames of this export: export again as standard DICOM or as a picture"
    return "The DICOM pixel data is truncated or damaged"
