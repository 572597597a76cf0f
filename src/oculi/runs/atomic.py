"""Files that are whole or absent, whatever happens while they are written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"
"""The suffix of a hidden file that is still being written, or whose writer was killed."""


@contextmanager
def open_atomically(path: Path, *, durable: bool = True, prefix: str = ".") -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error.

        with open_atomically(Path("notes.txt")) as file:
            file.write(b"all or nothing")

    Args:
        durable: Also survive a power cut, at the cost of waiting for the disk.
        prefix: How the unfinished file's name begins, so that its owner can find leftovers.
    """
    partial = path.with_name(f"{prefix}{secrets.token_hex(8)}{PARTIAL}")
    try:
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if durable and os.name == "posix":  # the new name is durable only once its folder is
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_durably(path: Path, content: bytes) -> None:
    """Write a file that is whole or absent even after a power cut."""
    with open_atomically(path) as file:
        file.write(content)
