"""PNG, through libvips. Pillow takes half as long again, and cuts 16-bit colour to 8 bits."""

import logging
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from numpy.typing import NDArray

from oculi.io.depth import bits_if_they_fit
from oculi.io.frames import Picture
from oculi.io.pictures.pillow import list_with_pillow, open_image, orientation_of
from oculi.io.pixels import Raster, to_raster

logging.getLogger("pyvips").setLevel(logging.CRITICAL)  # it warns of harmless chunks


def list_png(file: BinaryIO) -> Iterator[Picture]:
    image = open_image(file)
    if getattr(image, "is_animated", False):
        yield from list_with_pillow(file)
        return
    chunks = _read_chunks(file, (b"sBIT", b"eXIf"))
    if b"eXIf" in chunks:
        image.info["exif"] = chunks[b"eXIf"]

    def decode(short_side: int | None) -> Raster:
        file.seek(0)
        samples = _decode_samples(file.read())
        significant_bits = chunks.get(b"sBIT", b"\0")[0]
        bits = bits_if_they_fit(samples, significant_bits) if samples.itemsize > 1 else None
        return to_raster(samples, bits=bits, short_side=short_side)

    yield Picture(*image.size, decode, orientation_of(image))


def _decode_samples(content: bytes) -> NDArray[Any]:
    import pyvips  # loaded only for such a file, to keep the start quick

    pyvips.cache_set_max(0)  # or it keeps the last hundred files in memory
    return pyvips.Image.pngload_buffer(content, access="sequential", fail_on="error").numpy()


def _read_chunks(file: BinaryIO, names: tuple[bytes, ...]) -> dict[bytes, bytes]:
    """These chunks, from before or after the pixels."""
    chunks = {}
    position = file.seek(8)
    while len(header := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", header)
        if name == b"IEND" or not name.isalpha():
            break
        if name in names and 0 < length < 2**20:
            chunks[name] = file.read(length)
        position = file.seek(position + length + 12)
    return chunks
