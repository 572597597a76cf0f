"""What a model learnt from, as hashes that can be shared: no names, paths or patients."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.core.errors import OculiError, UnreadableError
from oculi.core.geometry import resize
from oculi.core.parallel import map_in_order
from oculi.io.discovery import find_pictures
from oculi.io.files import open_file
from oculi.io.photograph import read_photograph
from oculi.models.folder import ModelFolder
from oculi.models.preprocessing import LOG_LEVELS, field_mask, local_mean
from oculi.pipeline.fields import trim_to_field

SEEN = "seen.json"
FORMAT_VERSION = 1
MOST_DIFFERING_BITS = 40
"""Of a pattern's 256."""

_SIZE = 128
_BAND = np.s_[6:22, 6:22]
"""The frequencies that vessels set. Lower ones fit every eye, and resizing loses higher ones."""
_MIRROR = np.frombuffer(bytes([0b01010101] * 32), np.uint64)
"""Mirroring a picture changes the sign of its odd horizontal frequencies."""


@dataclass(frozen=True)
class Fingerprint:
    digests: frozenset[str]
    """Of the bytes of the case's image and of its volume."""
    pattern: str | None
    """Of the image's look, which outlasts re-saving and resizing."""


class Seen:
    """The fingerprints of a model's training and validation cases."""

    def __init__(self, content: bytes) -> None:
        stored = json.loads(content)
        if stored["format_version"] > FORMAT_VERSION:
            raise OculiError(
                f"This model's {SEEN} is in format {stored['format_version']}: "
                "upgrade Oculi to open it."
            )
        self.digests: set[str] = set(stored["digests"])
        self.patterns: list[str] = stored["patterns"]
        words = np.frombuffer(bytes.fromhex("".join(self.patterns)), np.uint64)
        self._words = words.reshape(-1, 4).T.copy()  # (4, patterns)

    @classmethod
    def by(cls, model: ModelFolder) -> "Seen | None":
        """None if the model does not say what it saw."""
        return cls(model.read(SEEN)) if SEEN in model.spec.files else None

    def __contains__(self, case: Fingerprint) -> bool:
        if case.digests & self.digests:
            return True
        if case.pattern is None:
            return False
        words = np.frombuffer(bytes.fromhex(case.pattern), np.uint64)
        return self._is_near(words) or self._is_near(words ^ _MIRROR)

    def _is_near(self, words: Floats) -> bool:
        differing = np.bitwise_count(self._words ^ words[:, None]).sum(axis=0, dtype=np.uint16)
        return bool((differing <= MOST_DIFFERING_BITS).any())


def describe_seen(cases: Iterable[Case], *, parents: Iterable[ModelFolder] = ()) -> bytes:
    """The content of `SEEN` for these cases, and for all that the model's `parents` saw.

    seen = Seen(describe_seen(cases))
    """
    prints = list(map_in_order(take_fingerprint, cases))
    digests = {digest for item in prints for digest in item.digests}
    patterns = {item.pattern for item in prints if item.pattern}
    for earlier in filter(None, map(Seen.by, parents)):
        digests.update(earlier.digests)
        patterns.update(earlier.patterns)
    content = {  # sorted, so that not even the order of the rows is given away
        "format_version": FORMAT_VERSION,
        "digests": sorted(digests),
        "patterns": sorted(patterns),
    }
    return json.dumps(content).encode()


def take_fingerprint(case: Case) -> Fingerprint:
    """A file that cannot be read adds nothing."""
    digests = (_digest(path) for path in (case.image, case.volume) if path)
    return Fingerprint(
        frozenset(filter(None, digests)), _pattern(case.image) if case.image else None
    )


def _digest(path: Path) -> str | None:
    """The same for a folder of B-scans whatever they are named."""
    parts = []
    try:
        for file in find_pictures(path) if path.is_dir() else [path]:
            with open_file(file) as content:
                parts.append(hashlib.file_digest(content, "sha256").digest())  # type: ignore[call-overload]
    except (OSError, UnreadableError):
        return None
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:24] if parts else None


def _pattern(image: Path) -> str | None:
    """The signs of the green channel's middle frequencies, inside the camera's field."""
    try:
        field = trim_to_field(read_photograph(image, short_side=2 * _SIZE).pixels)[0]
    except UnreadableError:
        return None
    square = resize(field, _SIZE, _SIZE)
    mask = field_mask(square).astype(np.float32)
    green = LOG_LEVELS[square[..., 1]]
    inside_rim = cv2.erode(mask, np.ones((13, 13)), borderValue=0)  # the rim is the camera's
    inner = cv2.GaussianBlur(inside_rim, (0, 0), 3)
    detail = (green - local_mean(green, mask, sigma=4)) * inner
    if detail.std() < 1e-3:  # blank pictures are not copies of each other
        return None
    return np.packbits(cv2.dct(detail)[_BAND] > 0).tobytes().hex()
