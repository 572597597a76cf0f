"""JPEG streams of every kind: lossy or lossless, of 8 to 16 bits, and JPEG-LS."""

import io
import logging
from collections.abc import Callable
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile

from oculi.io.codecs.jpeg_header import JpegHeader, has_every_scan
from oculi.io.pixels import check_size, to_raster

logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)  # its codecs warn of harmless faults

END_MARKER = b"\xff\xd9"
FILLER = b"\x5a\xc3" * 64
"""Any bytes that are no marker. They change the picture only if the decoder ran out of data."""
GAMUT_MARGIN = 32
"""How many levels compression may push a true YCbCr colour outside the range of RGB."""
MOST_OUTSIDE_GAMUT = 0.02
BAND_ROWS = 128

_YCBCR_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)

Decoder = Callable[[bytes], NDArray[Any]]


def decode_jpeg(
    stream: bytes,
    header: JpegHeader,
    *,
    short_side: int | None = None,
    tagged_ycbcr: bool | None = None,
) -> NDArray[Any]:
    """Grey or RGB samples. Raise ValueError, or the codec's own error, if any are missing.

    An ordinary JPEG decodes many times faster at a half, a quarter or an eighth of its size, which
    `short_side` allows. `tagged_ycbcr` is what DICOM tags around the stream say of its colours.
    """
    check_size(header.width, header.height)
    is_ycbcr = _is_ycbcr(header, tagged_ycbcr)
    if header.is_ordinary and (header.channels != 3 or is_ycbcr == (not header.says_rgb)):
        return _decode_whole(stream, header, lambda data: _decode_ordinary(data, short_side))
    if header.is_jpeg_ls:
        # CharLS takes seconds to notice that a stream has run out, unless a marker ends it.
        samples = _channels_last(imagecodecs.jpegls_decode(stream + END_MARKER), header)
    else:
        samples = _decode_whole(stream, header, lambda data: _decode_unconverted(data, header))
    if is_ycbcr is None:
        is_ycbcr = fits_ycbcr(samples, header.bits)
    return ycbcr_to_rgb(samples, header.bits) if is_ycbcr else samples


def ycbcr_to_rgb(samples: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    """From full-range YCbCr of any depth to 8-bit RGB."""
    from pydicom.pixels import convert_color_space  # slow to import, and only DICOM needs this

    ycbcr = to_raster(samples, bits=bits).pixels
    rgb = np.empty_like(ycbcr)
    for top in range(0, len(rgb), BAND_ROWS):  # the conversion is in floats
        band = slice(top, top + BAND_ROWS)
        rgb[band] = convert_color_space(ycbcr[band], "YBR_FULL", "RGB")
    return rgb


def _is_ycbcr(header: JpegHeader, tagged_ycbcr: bool | None) -> bool | None:
    """None if the markers and the tags disagree: either may be the wrong one."""
    if header.channels != 3:
        return False
    if header.is_lossless:  # its markers mean nothing, since converting colours is not lossless
        return None if tagged_ycbcr else False
    marked_ycbcr = not header.says_rgb
    if tagged_ycbcr in (None, marked_ycbcr) or (marked_ycbcr and header.is_subsampled):
        return marked_ycbcr
    return None


def fits_ycbcr(samples: NDArray[Any], bits: int) -> bool:
    """Read as YCbCr, RGB's black surround and bright disc are colours that cannot exist."""
    step = max(min(samples.shape[:2]) // 128, 1)
    ycbcr = samples[::step, ::step] * np.float32(255 / (2**bits - 1)) - [0, 128, 128]
    rgb = ycbcr @ _YCBCR_TO_RGB.T  # (height, width, 3)
    is_outside = (np.abs(rgb - 127.5) > 127.5 + GAMUT_MARGIN).any(axis=2)
    return bool(is_outside.mean() <= MOST_OUTSIDE_GAMUT)


def _decode_whole(stream: bytes, header: JpegHeader, decode: Decoder) -> NDArray[Any]:
    """A stream may lack its end marker, but no pixels. libjpeg would paint those in grey."""
    if stream.endswith(END_MARKER) or _end_of_scans(stream) >= 0:  # the search is the slower
        samples = decode(stream)
        if not _ends_in_grey(samples, header):
            return samples
        body = stream[: _end_of_scans(stream)]
    else:
        body = stream.removesuffix(b"\xff")
        samples = decode(body + END_MARKER)
    is_cut = not np.array_equal(samples, decode(body + FILLER + END_MARKER))
    is_unmarked = _end_of_scans(stream) < 0
    if is_cut or (
        is_unmarked and (_ends_in_grey(samples, header) or not has_every_scan(body, header))
    ):
        raise ValueError("The JPEG stream lacks pixels")
    return samples


def _end_of_scans(stream: bytes) -> int:
    """Where the end marker after the last scan is, or -1."""
    return stream.find(END_MARKER, stream.rfind(b"\xff\xda"))


def _ends_in_grey(samples: NDArray[Any], header: JpegHeader) -> bool:
    return bool(np.all(samples[-1, -1] == 2 ** (header.bits - 1)))


def _decode_ordinary(stream: bytes, short_side: int | None) -> NDArray[Any]:
    image = JpegImageFile(io.BytesIO(stream))
    check_size(*image.size)
    if short_side:
        image.draft(None, (short_side, short_side))
    return np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)


def _decode_unconverted(stream: bytes, header: JpegHeader) -> NDArray[Any]:
    """libjpeg leaves colours alone if it is told that they are what is wanted already."""
    space = "RGB" if header.channels == 3 else None
    return imagecodecs.jpeg_decode(stream, colorspace=space, outcolorspace=space)


def _channels_last(samples: NDArray[Any], header: JpegHeader) -> NDArray[Any]:
    in_planes = samples.ndim == 3 and samples.shape[:2] != (header.height, header.width)
    return np.moveaxis(samples, 0, -1) if in_planes else samples
