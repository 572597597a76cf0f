"""A DICOM frame's samples, from the same codecs whatever else is installed."""

import io
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder
from pydicom.pixels.utils import get_expected_length

from oculi.core.errors import UnreadableError
from oculi.io.codecs import jpeg2000, jpeg_header
from oculi.io.codecs.jpeg import decode_jpeg, fits_ycbcr, ycbcr_to_rgb
from oculi.io.dicom.dataset import number_of_frames, value_of
from oculi.io.formats import format_of
from oculi.io.pixels import check_size

_UNDEFINED_LENGTH = 0xFFFFFFFF
_ITEM_TAG = b"\xfe\xff\x00\xe0"
_YCBCR = ("YBR_FULL", "YBR_FULL_422", "YBR_PARTIAL_422", "YBR_PARTIAL_420")
"""YBR_ICT and YBR_RCT are not among them: JPEG 2000 undoes those itself."""


def decode_frame(
    file: BinaryIO, dataset: Dataset, index: int, *, short_side: int | None = None
) -> tuple[NDArray[Any], int]:
    """One frame as grey or RGB samples in which white is highest, and how many bits they have.

    Only this frame is read from the file. `short_side` allows a JPEG to be reduced.
    """
    check_size(dataset.Columns, dataset.Rows)
    try:
        samples, bits = _decode_stored(file, dataset, index, short_side)
        return _as_displayed(samples, min(bits, 8 * samples.itemsize), dataset)
    except (UnreadableError, MemoryError):
        raise
    except Exception:  # codecs raise nearly anything on damaged bytes
        raise UnreadableError(_describe_failure(dataset)) from None


def _decode_stored(
    file: BinaryIO, dataset: Dataset, index: int, short_side: int | None
) -> tuple[NDArray[Any], int]:
    """The stream's own first bytes choose the codec, since a transfer syntax can be wrong."""
    source, length = _open_pixel_data(file, dataset)
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed and _starts_with_item(source):
        length = _UNDEFINED_LENGTH  # some senders state one, against the standard
    bits = value_of(dataset, "BitsStored") or dataset.BitsAllocated
    if syntax == uid.RLELossless or length != _UNDEFINED_LENGTH:
        return _decode_plain(source, length, dataset, index, bits), bits

    stream = get_frame(source, index, number_of_frames=number_of_frames(dataset))
    tagged_ycbcr = dataset.PhotometricInterpretation in _YCBCR
    if format_of(stream) == "JPEG":
        header = jpeg_header.read_header(stream)
        _check_stream_size(header.width, header.height, dataset)
        samples = decode_jpeg(stream, header, short_side=short_side, tagged_ycbcr=tagged_ycbcr)
        bits = header.bits if header.is_ordinary else min(bits, header.bits)
    else:
        wavelets = jpeg2000.read_header(stream)
        _check_stream_size(wavelets.width, wavelets.height, dataset)
        samples = jpeg2000.decode_jpeg2000(stream)
        bits = min(bits, wavelets.bits)
        if tagged_ycbcr and samples.ndim == 3 and fits_ycbcr(samples, bits):
            return ycbcr_to_rgb(samples, bits), 8
    return _with_stated_sign(samples, bits, dataset), bits


def _open_pixel_data(file: BinaryIO, dataset: Dataset) -> tuple[BinaryIO, int]:
    """A file at the start of the pixel data, and the length that its tag states."""
    element: Any = dataset.get_item("PixelData", keep_deferred=True)
    if element.value is None and not dataset.file_meta.TransferSyntaxUID.is_deflated:
        file.seek(element.value_tell)
        return file, element.length
    content = dataset.PixelData
    is_undefined = dataset["PixelData"].is_undefined_length
    return io.BytesIO(content), _UNDEFINED_LENGTH if is_undefined else len(content)


def _starts_with_item(source: BinaryIO) -> bool:
    start = source.tell()
    is_item = source.read(len(_ITEM_TAG)) == _ITEM_TAG
    source.seek(start)
    return is_item


def _decode_plain(
    source: BinaryIO, length: int, dataset: Dataset, index: int, bits: int
) -> NDArray[Any]:
    """Uncompressed or run-length data, which pydicom reads with no plugin."""
    options: dict[str, Any] = {
        "planar_configuration": 0,
        "pixel_representation": 0,
        "bits_stored": bits,
    }
    stated = {name: value for name, value in as_pixel_options(dataset).items() if value is not None}
    options |= stated | {"pixel_keyword": "PixelData", "pixel_vr": _pixel_vr(dataset)}
    syntax = dataset.file_meta.TransferSyntaxUID
    if length == _UNDEFINED_LENGTH:
        options["decoding_plugin"] = "pydicom"
    else:
        syntax = uid.ExplicitVRLittleEndian if syntax.is_compressed else syntax
        if length < get_expected_length(dataset):
            raise ValueError("The pixel data is too short")
        is_422 = dataset.PhotometricInterpretation == "YBR_FULL_422"
        if is_422 and length >= 1.5 * get_expected_length(dataset):  # unpacked, with its old tag
            options["photometric_interpretation"] = "YBR_FULL"
    samples, _ = get_decoder(syntax).as_array(source, index=index, raw=True, **options)
    is_ycbcr = dataset.PhotometricInterpretation in _YCBCR
    return ycbcr_to_rgb(samples, bits) if is_ycbcr else samples


def _pixel_vr(dataset: Dataset) -> str:
    return getattr(dataset.get_item("PixelData", keep_deferred=True), "VR", None) or "OW"


def _check_stream_size(width: int, height: int, dataset: Dataset) -> None:
    """The codec obeys its own header, so the tags' small size is no protection."""
    check_size(width, height)
    if (width, height) != (dataset.Columns, dataset.Rows):
        raise UnreadableError(
            f"The DICOM tags say {dataset.Columns} x {dataset.Rows}, "
            f"but the picture inside is {width} x {height}: export it again"
        )


def _with_stated_sign(samples: NDArray[Any], bits: int, dataset: Dataset) -> NDArray[Any]:
    """JPEG has no negative numbers, so signed samples come out as their two's complement."""
    if not value_of(dataset, "PixelRepresentation") or samples.dtype.kind == "i":
        return samples
    unused_bits = 8 * samples.itemsize - bits
    return (samples << unused_bits).view(f"i{samples.itemsize}") >> unused_bits


def _as_displayed(samples: NDArray[Any], bits: int, dataset: Dataset) -> tuple[NDArray[Any], int]:
    """Look up a palette's colours, and invert MONOCHROME1."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        table = apply_color_lut(np.arange(2 ** min(bits, 16), dtype=samples.dtype), dataset)
        has_high_bytes = table.max() > 255  # entries of 8 bits are often declared as 16
        return (table >> 8 if has_high_bytes else table).astype(np.uint8)[samples], 8
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        white = -1 if samples.dtype.kind == "i" else 2**bits - 1
        return np.subtract(white, samples, dtype=samples.dtype), bits
    return samples, bits


def _describe_failure(dataset: Dataset) -> str:
    is_compressed = dataset.file_meta.TransferSyntaxUID.is_compressed
    if is_compressed and "zeiss" in str(value_of(dataset, "Manufacturer")).lower():
        return (
            "Zeiss scrambles the frames of this export: "
            "export again as standard DICOM or as a picture"
        )
    return "The DICOM pixel data is truncated or damaged"
