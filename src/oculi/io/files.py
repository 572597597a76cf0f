"""Opening an input, whether it is a path or bytes."""

import io
import os
from pathlib import Path
from typing import BinaryIO

from oculi.core.errors import UnreadableError

File = str | os.PathLike[str] | bytes
"""A path, or a file's bytes."""


def open_file(source: File) -> BinaryIO:
    """A binary file that can seek, or UnreadableError.

    >>> open_file(b"abc").read()
    b'abc'
    """
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).open("rb")
    except OSError as error:
        raise UnreadableError(f"The file cannot be opened: {error.strerror}") from None
