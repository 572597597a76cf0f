"""Picture files for tests, as bytes."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from oculi.io.photograph import read_photograph


def saved(image, kind, *others, **options):
    """By Pillow. `others` are further frames or pages."""
    first, *rest = (
        one if isinstance(one, Image.Image) else Image.fromarray(one) for one in (image, *others)
    )
    file = io.BytesIO()
    first.save(file, kind, **options, **{"save_all": True, "append_images": rest} if rest else {})
    return file.getvalue()


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **{"photometric": "rgb"} | options)
    return file.getvalue()


def png_chunk(kind, content):
    checksum = struct.pack(">I", zlib.crc32(kind + content))
    return struct.pack(">I", len(content)) + kind + content + checksum


def png(samples, **chunks):
    """Of any depth, with these chunks after the header."""
    content = bytes(imagecodecs.png_encode(samples))
    added = b"".join(png_chunk(name.encode(), data) for name, data in chunks.items())
    return content[:33] + added + content[33:]


def resized(pixels, width, height):
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS))


def difference(content, expected, **options):
    """The mean difference between what Oculi reads and what it should, in levels."""
    return np.abs(read_photograph(content, **options).pixels.astype(int) - expected).mean()
