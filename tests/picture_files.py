"""Picture files for tests, as bytes."""

import io
import struct
import zipfile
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


def huge_png(side):
    """RGBA with a reddish ramp, written row by row so that it is never held whole."""
    ramp = np.linspace([60, 20, 5, 255], [250, 140, 70, 255], side).astype(np.uint8)
    deflate = zlib.compressobj(1)
    rows = [deflate.compress(b"\0" + ramp.tobytes())]
    rows += [deflate.compress(b"\2" + bytes(4 * side)) for _ in range(side - 1)]  # each as above
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    pixels = png_chunk(b"IDAT", b"".join(rows) + deflate.flush())
    return b"\x89PNG\r\n\x1a\n" + header + pixels + png_chunk(b"IEND", b"")


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """From a dict of names and contents, or a list of such pairs."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def resized(pixels, width, height):
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS))


def difference(content, expected, **options):
    """The mean difference between what Oculi reads and what it should, in levels."""
    return np.abs(read_photograph(content, **options).pixels.astype(int) - expected).mean()
