"""TIFF, through tifffile, which reads every depth and layout and the pictures below a page."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.io.depth import bits_if_they_fit, white_level
from oculi.io.formats import describe_unread
from oculi.io.frames import MOST_PICTURES, Picture
from oculi.io.pictures.pillow import open_image, raster_of
from oculi.io.pixels import MAX_PIXELS, Raster, to_raster, turn_upright

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # its messages can quote a file's content

MOST_BYTES = 8 * MAX_PIXELS
"""Of one picture's samples: four channels of 16 bits at the limit of pixels."""

_GREY = ("MINISBLACK", "MINISWHITE")
_MAPS = ("MASK", "DEPTH_MAP", "SEMANTIC_MASK")
_UNASSOCIATED_ALPHA = 2
_UNDO_ORIENTATION = {6: 8, 8: 6}  # each of the others undoes itself


def open_tiff(file: BinaryIO) -> "TiffFile":
    import tifffile  # slow to import

    file.seek(0)
    # Microscopes' dialects are turned off: they make tifffile open other files, or skip tags.
    return tifffile.TiffFile(file, is_ome=False, is_lsm=False, is_ndpi=False, is_scanimage=False)


def list_tiff(file: BinaryIO) -> Iterator[Picture]:
    for count, page in enumerate(_walk(open_tiff(file).pages)):
        if count > 2 * MOST_PICTURES:
            raise UnreadableError(f"The file holds more than {MOST_PICTURES} pictures")
        if not (page.is_mask or photometric_of(page) in _MAPS):
            decode = partial(_decode, file, page)
            yield Picture(page.imagewidth, page.imagelength, decode, orientation_of(page))


def photometric_of(page: "TiffPage") -> str:
    return getattr(page.photometric, "name", "unknown")


def orientation_of(page: "TiffPage") -> int:
    return int(page.tags.valueof("Orientation", 1))


def read_samples(page: "TiffPage") -> NDArray[Any]:
    """(height, width, channels), whether the file keeps the channels together or in planes."""
    from tifffile import TIFF

    if page.imagedepth > 1:
        raise UnreadableError("This TIFF page holds a volume: save it with a page for each slice")
    tile_bytes = page.tilewidth * page.tilelength * page.samplesperpixel * page.bitspersample // 8
    if max(page.nbytes, tile_bytes) > MOST_BYTES:
        raise UnreadableError("The picture is past the limit of 800 MB of samples")
    if page.compression not in TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UnreadableError(f"Oculi does not read the TIFF compression {name}: save it with LZW")
    ends = np.add(page.dataoffsets, page.databytecounts)
    if len(ends) < np.prod(page.chunked) or ends.max() > page.parent.filehandle.size:
        raise UnreadableError("The file is truncated or damaged")  # tifffile would fill in black
    samples = page.asarray(squeeze=False, maxworkers=1, buffersize=2**24)[:, 0]
    # (planes, height, width, channels), of which the first or the last is 1
    return samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)


def _walk(pages: Any) -> Iterator["TiffPage"]:
    """Each page, then those below it: a page may be only a preview of its SubIFD."""
    for page in pages:
        yield page
        if page.subifds:
            yield from _walk(page.pages)


def _decode(file: BinaryIO, page: "TiffPage", short_side: int | None) -> Raster:
    photometric = photometric_of(page)
    if photometric in ("CFA", "LINEAR_RAW"):
        raise UnreadableError(describe_unread("camera raw"))
    is_jpeg = getattr(page.compression, "name", None) == "JPEG"
    if photometric == "RGB" or (photometric == "YCBCR" and is_jpeg):
        return _decode_channels(page, short_side, colours=3)
    if photometric in _GREY:
        return _decode_channels(page, short_side, colours=1)
    return _decode_with_pillow(file, page, short_side)


def _decode_channels(page: "TiffPage", short_side: int | None, *, colours: int) -> Raster:
    """A channel after the colours is spare, unless it is alpha that has yet to be applied."""
    samples = read_samples(page)
    has_alpha = (page.extrasamples or (_UNASSOCIATED_ALPHA,))[0] == _UNASSOCIATED_ALPHA
    samples = samples[..., : colours + has_alpha]
    bits = _stated_bits(page, samples[..., :colours])
    if photometric_of(page) == "MINISWHITE":
        white = white_level(samples[..., :1], bits)
        return to_raster(1 - samples[..., :1] / np.float32(white), short_side=short_side)
    return to_raster(samples, bits=bits, short_side=short_side)


def _stated_bits(page: "TiffPage", colour: NDArray[Any]) -> int | None:
    """Some writers put the picture's own peak in MaxSampleValue, so only a depth's top counts."""
    if colour.dtype.kind not in "bu" or not isinstance(page.bitspersample, int):
        return None
    if page.bitspersample not in (16, 32, 64):
        return page.bitspersample
    top = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    return bits_if_they_fit(colour, top.bit_length() if top == 2 ** top.bit_length() - 1 else None)


def _decode_with_pillow(file: BinaryIO, page: "TiffPage", short_side: int | None) -> Raster:
    """Palettes, CMYK, Lab and plain YCbCr, which tifffile leaves unconverted."""
    if page.is_subifd:
        raise UnreadableError("This TIFF's colours cannot be read: save it again as RGB")
    image = open_image(file)
    image.seek(page.index)
    orientation = orientation_of(page)
    upright = raster_of(image, short_side).pixels  # Pillow turns a TIFF as it decodes
    return Raster(turn_upright(upright, _UNDO_ORIENTATION.get(orientation, orientation)))
