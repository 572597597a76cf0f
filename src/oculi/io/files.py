"""Opening an input: bytes, a file, or a member of a ZIP file.

A member's path goes through its archive as through a folder: `export.zip/day 1/a.jpg`. It is an
ordinary Path, so it can be stored, shown and sent to another machine like any other.
"""

import io
import os
import stat
import weakref
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from oculi.core.errors import UnreadableError
from oculi.io.archives import Archive
from oculi.io.formats import HEADER_BYTES, format_of

File = str | os.PathLike[str] | bytes
"""A path, or a file's bytes."""

_NO_FILE = "The file cannot be opened: No such file or directory"


class _BoundedReader(io.BufferedReader):
    """Python sets aside all the memory that a read asks for, and a damaged header asks for any."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > 2**20:
            size = min(size, os.fstat(self.fileno()).st_size)
        return super().read(size)


def open_file(source: File) -> BinaryIO:
    """A binary file that can seek, or UnreadableError.

    >>> open_file(b"abc").read()
    b'abc'
    """
    if isinstance(source, bytes):
        return io.BytesIO(source)
    path = Path(source)
    if file_on_disk(path) == path:
        return _open_on_disk(path)
    archive, name = find_in_archive(path)
    if name not in archive.members:
        raise UnreadableError(_NO_FILE)
    return io.BytesIO(archive.read(name))


def file_on_disk(path: Path) -> Path:
    """The ZIP file that a member's path goes through. Any other path is returned as it is.

    A member has changed only if this file has, so take its size and time from here.

    >>> file_on_disk(Path("a.jpg")).name
    'a.jpg'
    """
    if os.path.lexists(path):
        return path
    nearest = next((parent for parent in path.parents if os.path.lexists(parent)), path)
    return nearest if is_archive(nearest) else path


def exists(path: Path) -> bool:
    """Whether there is a file or a folder at this path, on disk or in a ZIP file.

    >>> exists(Path("no such export.zip/a.jpg"))
    False
    """
    if file_on_disk(path) == path:
        return os.path.exists(path)  # noqa: PTH110 (False where Path would raise)
    try:
        archive, name = find_in_archive(path)
    except UnreadableError:
        return False
    return name in archive.members or any(one.startswith(f"{name}/") for one in archive.members)


def is_archive(path: Path) -> bool:
    """Whether this is a ZIP file on disk, by its content."""
    try:
        with _open_on_disk(path) as file:
            return format_of(file.read(HEADER_BYTES)) == "ZIP"
    except (UnreadableError, OSError):
        return False


def find_in_archive(path: Path) -> tuple[Archive, str]:
    """The innermost ZIP file on a path, and the rest of the path, which is "." for the ZIP."""
    outermost = file_on_disk(path)
    try:
        status = outermost.stat()
    except OSError:
        raise UnreadableError(_NO_FILE) from None
    # A forked process must not share its parent's place in an open file.
    version = (os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    archive = _open_archive(outermost.absolute(), version)
    rest = Path()
    for part in path.relative_to(outermost).parts:
        if rest.as_posix() in archive.members:
            archive = _open_inner(archive, rest.as_posix())
            rest = Path()
        rest /= part
    return archive, rest.as_posix()


def _open_on_disk(path: Path) -> BinaryIO:
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # opening a pipe would wait for ever
            raise UnreadableError("This is a pipe, a socket or a device: give a file")
        return _BoundedReader(io.FileIO(str(path)))  # pydicom reopens it by a name that is text
    except OSError as error:
        raise UnreadableError(f"The file cannot be opened: {error.strerror}") from None
    except ValueError:  # a zero byte in the path
        raise UnreadableError(_NO_FILE) from None


@lru_cache(maxsize=4)
def _open_archive(path: Path, version: tuple[int, ...]) -> Archive:
    """Kept open, since reading the index again for each member would take quadratic time."""
    file = _open_on_disk(path)
    try:
        archive = Archive(file)
    except UnreadableError:
        file.close()
        raise
    weakref.finalize(archive, file.close)
    return archive


@lru_cache(maxsize=2)
def _open_inner(archive: Archive, name: str) -> Archive:
    return archive.open_inner(name)
