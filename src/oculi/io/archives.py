"""ZIP files, read in memory and within limits. Nothing is unpacked to disk."""

import io
import re
import zipfile
from collections import Counter
from pathlib import PurePosixPath
from typing import BinaryIO

from oculi.core.errors import UnreadableError

MOST_MEMBERS = 200_000
MOST_LEVELS = 3
"""A ZIP, a ZIP in it, and a ZIP in that."""
MOST_MEMBER_BYTES = 512 * 1024**2
MOST_EXPANSION = 200
"""Pictures unpack to a few times their packed size, and a decompression bomb to 1,000 times."""
HARMLESS_BYTES = 64 * 1024**2
"""What unpacks to less may expand by any factor."""

_ENCRYPTED = 0x1
_EXPANDS_TOO_FAR = (
    f"The ZIP file unpacks to over {MOST_EXPANSION} times its size, which photographs never do"
)


class Archive:
    """The members of a ZIP file, each under a distinct relative path with `/` in it.

    `Archive(file).read("export/a.jpg")` gives that member's bytes. Threads may share one.
    """

    def __init__(self, file: BinaryIO, *, level: int = 1, expansion: float = 1) -> None:
        """`expansion` is how far an archive inside others has grown in being taken out of them."""
        self._level = level
        self._expansion = expansion
        try:
            self._zip = zipfile.ZipFile(file)
        except Exception as error:  # zipfile raises nearly anything on damaged bytes
            raise UnreadableError("The ZIP file is truncated or damaged") from error
        entries = [entry for entry in self._zip.infolist() if entry.filename[-1:] not in "/\\"]
        self._check_limits(entries, file.seek(0, io.SEEK_END))
        self.members = _by_distinct_name(entries)

    def read(self, name: str, *, most: int | None = None) -> bytes:
        """A member's bytes, or the first `most` of them. Raise UnreadableError if that fails."""
        entry = self.members[name]
        length = entry.file_size if most is None else most
        if entry.flag_bits & _ENCRYPTED:
            raise UnreadableError("The ZIP file has a password: unpack it first")
        # zipfile unpacks the other methods without a bound, whatever size is declared.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("The ZIP file's compression is not Deflate: unpack it first")
        if length > MOST_MEMBER_BYTES:
            raise UnreadableError("A file in a ZIP is read up to 512 MB: unpack this one first")
        if self._expands_too_far(length, entry.compress_size):
            raise UnreadableError(_EXPANDS_TOO_FAR)
        try:
            with self._zip.open(entry) as member:
                return member.read(length)
        except Exception as error:
            raise UnreadableError("The ZIP file is truncated or damaged") from error

    def open_inner(self, name: str) -> "Archive":
        """A member that is itself a ZIP file."""
        if self._level == MOST_LEVELS:
            raise UnreadableError(f"ZIP files are read {MOST_LEVELS} deep: unpack this one first")
        content = self.read(name)
        expansion = self._expansion * len(content) / max(self.members[name].compress_size, 1)
        return Archive(io.BytesIO(content), level=self._level + 1, expansion=max(expansion, 1))

    def _check_limits(self, entries: list[zipfile.ZipInfo], own_bytes: int) -> None:
        if len(entries) > MOST_MEMBERS:
            raise UnreadableError(
                f"The ZIP file holds more than {MOST_MEMBERS:,} files: unpack it first"
            )
        # A member that expands too far gets its own error, and does not spoil the others.
        readable_bytes = sum(
            entry.file_size
            for entry in entries
            if not self._expands_too_far(entry.file_size, entry.compress_size)
        )
        if self._expands_too_far(readable_bytes, own_bytes):
            raise UnreadableError(_EXPANDS_TOO_FAR)

    def _expands_too_far(self, unpacked_bytes: int, packed_bytes: int) -> bool:
        return unpacked_bytes * self._expansion > max(MOST_EXPANSION * packed_bytes, HARMLESS_BYTES)


def _by_distinct_name(entries: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """No name leads out of the archive, and a repeated one gains a number."""
    members: dict[str, zipfile.ZipInfo] = {}
    repeats: Counter[str] = Counter()
    for entry in entries:
        parts = re.split(r"[/\\]", entry.filename.replace(":", "_"))
        path = PurePosixPath(*("_" if part == ".." else part for part in parts))
        name = str(path)
        while name in members:
            repeats[str(path)] += 1
            name = str(path.parent / f"{path.stem} ({repeats[str(path)] + 1}){path.suffix}")
        members[name] = entry
    return members
