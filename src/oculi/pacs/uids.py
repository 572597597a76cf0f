"""Oculi's UIDs. They are UUIDs under the root 2.25 (PS3.5, B.2), which needs no registration."""

import hashlib
import re
import uuid

from pydicom.uid import UID

_MARK = b"Oculi"


def digest(*parts: object) -> str:
    """A hash of strings, numbers and containers of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def derive_uid(*parts: object) -> UID:
    """The same parts always give the same UID: a version 8 UUID that begins with Oculi's mark."""
    content = bytearray(_MARK + bytes.fromhex(digest(*parts)))[:16]
    content[6] = 0x80 | content[6] & 0x0F  # version
    content[8] = 0x80 | content[8] & 0x3F  # variant
    return UID(f"2.25.{uuid.UUID(bytes=bytes(content)).int}")


def is_ours(uid: str) -> bool:
    match = re.fullmatch(r"2\.25\.([0-9]{1,39})", uid)
    return match is not None and int(match[1]) >> (128 - 8 * len(_MARK)) == int.from_bytes(_MARK)


IMPLEMENTATION_UID = derive_uid("implementation")
IMPLEMENTATION_NAME = "OCULI"
