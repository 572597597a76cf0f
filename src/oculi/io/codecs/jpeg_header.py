"""What a JPEG or JPEG-LS stream says of itself before its pixels.

Pillow parses only the 8-bit lossy kinds, and the other codecs tell nothing without decoding.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

_START_OF_SCAN = 0xDA
_JFIF = 0xE0
_METADATA = (0xE1, 0xE2)
_ADOBE = 0xEE
_JPEG_LS = 0xF7
_PROGRESSIVE = (0xC2, 0xCA)
_LOSSLESS = (0xC3, 0xCB, _JPEG_LS)
_FRAMES = (0xC0, 0xC1, 0xC9, *_PROGRESSIVE, *_LOSSLESS)

# A marker that has a length. Entropy-coded data, restart markers and padding are skipped.
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])")
_END = b"\xd9"


@dataclass(frozen=True, kw_only=True)
class JpegHeader:
    width: int
    height: int
    bits: int
    channels: int
    is_progressive: bool
    is_lossless: bool
    is_jpeg_ls: bool
    is_subsampled: bool
    """Whether some channels have fewer samples, as only those of YCbCr do."""
    has_metadata: bool
    """Whether it has a segment that may hold an orientation, or announce further pictures."""
    says_rgb: bool
    """Whether libjpeg takes three channels for RGB, by the markers. Otherwise they are YCbCr."""

    @property
    def is_ordinary(self) -> bool:
        """Lossy and of 8 bits, as nearly all are."""
        return self.bits == 8 and not self.is_lossless


def read_header(stream: bytes) -> JpegHeader:
    """Raise ValueError or struct.error if there is no sound header."""
    segments: dict[int, bytes] = {}
    for code, content, _ in _segments(stream):
        if code == _START_OF_SCAN:
            break
        segments.setdefault(code, content)
    code = next((code for code in segments if code in _FRAMES), 0)
    if not code:
        raise ValueError("The JPEG stream has no frame header")
    bits, height, width, channels = struct.unpack_from(">BHHB", segments[code])
    components = segments[code][6 : 6 + 3 * channels]  # each an id, its sampling and its table
    if segments.get(_JFIF, b"").startswith(b"JFIF"):
        says_rgb = False
    elif segments.get(_ADOBE, b"").startswith(b"Adobe"):
        says_rgb = segments[_ADOBE][11:12] == b"\0"
    else:
        says_rgb = components[::3] == b"RGB"
    return JpegHeader(
        width=width,
        height=height,
        bits=bits,
        channels=channels,
        is_progressive=code in _PROGRESSIVE,
        is_lossless=code in _LOSSLESS,
        is_jpeg_ls=code == _JPEG_LS,
        is_subsampled=len(set(components[1::3])) > 1,
        has_metadata=any(code in segments for code in _METADATA),
        says_rgb=says_rgb,
    )


def has_every_scan(stream: bytes, header: JpegHeader) -> bool:
    """Whether each channel's scans reach the last bit of its last coefficient."""
    finished: set[int] = set()
    for code, content, _ in _segments(stream):
        if code == _START_OF_SCAN:
            last_coefficient = content[-2]
            bits_left = content[-1] & 0xF
            if not header.is_progressive or (last_coefficient == 63 and bits_left == 0):
                finished.update(content[1:-3:2])
    return len(finished) == header.channels


def find_end(content: bytes, start: int) -> int:
    """Where the stream that begins at `start` ends: at its end marker, or with the content."""
    position = max((end for _, _, end in _segments(content, start)), default=start + 2)
    marker = content.find(b"\xff" + _END, position)
    return len(content) if marker < 0 else marker + 2


def _segments(stream: bytes, position: int = 0) -> Iterator[tuple[int, bytes, int]]:
    """Each one's code, its content and where it ends."""
    while (marker := _SEGMENT.search(stream, position)) and marker[1] != _END:
        (length,) = struct.unpack_from(">H", stream, marker.end())
        position = marker.end() + length
        yield marker[1][0], stream[marker.end() + 2 : position], position
