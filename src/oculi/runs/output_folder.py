"""The folder that a command writes its results in.

Each command keeps a hidden list of the files that it wrote there. It replaces or removes only
those, so the folder may also hold the user's files and those of other commands.
"""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import BinaryIO, Self

from oculi.core.errors import OculiError
from oculi.runs.atomic import PARTIAL, open_atomically
from oculi.runs.database import Database
from oculi.runs.unlisted import unlisted_files

_MIGRATIONS = ["CREATE TABLE files (name BLOB PRIMARY KEY, is_current INTEGER)"]


class OutputFolder:
    """One run of one command in a folder. Threads may share it, and a second run is refused.

        with OutputFolder(Path("out"), "audit", names=["audit.json", "audit.html"]) as folder:
            folder.write("audit.json", "{}")

    If the block ends without an error, whatever the command wrote here in earlier runs, and has
    neither written nor kept in this one, is removed as stale.

    Args:
        command: The owner of the files, as typed after `oculi`.
        names: Files that will be written, so that a clash is refused before the work starts.
            Every name is relative to the folder, with `/` between its parts.
    """

    def __init__(self, path: Path, command: str, *, names: Iterable[str] = ()) -> None:
        self.path = path
        self.command = command
        self._prefix = f".oculi-{command}"
        listing = path / f"{self._prefix}.db"
        names = list(names)
        if not listing.exists():  # a refusal leaves no trace
            taken = {name for name in names if os.path.lexists(path / name)}
            if foreign := taken.difference(unlisted_files(path, command)):
                raise self._refusal(min(foreign, key=names.index))
        with self._explained(path):
            path.mkdir(parents=True, exist_ok=True)
        self._files = Database(listing, migrations=_MIGRATIONS)
        try:
            self._start_list()
            for name in names:
                self._check(name)
        except BaseException:
            self._files.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.remove_stale()
        finally:
            self.close()

    def close(self) -> None:
        """Let go of the folder, and remove nothing."""
        self._files.close()

    def write(
        self, name: str, content: bytes | str | Iterable[str], *, durable: bool = True
    ) -> Path:
        """Write a file whole or not at all, and return its path. Text may come in pieces.

        Without `durable`, which waits for the disk, a power cut may leave the file empty.
        """
        with self.open(name, durable=durable) as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                pieces = [content] if isinstance(content, str) else content
                file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)
        return self.path / name

    @contextmanager
    def open(self, name: str, *, durable: bool = True) -> Iterator[BinaryIO]:
        """As `write`, for a library that wants a file."""
        path = self.claim(name)
        with (
            self._explained(path),
            open_atomically(path, durable=durable, prefix=f"{self._prefix}-") as file,
        ):
            yield file

    @contextmanager
    def open_growing(self, name: str) -> Iterator["GrowingFile"]:
        """A new text file that others may read while it grows, such as a table of a long run."""
        path = self.claim(name)
        with self._explained(path):
            path.unlink(missing_ok=True)
            file = path.open("xb", buffering=0)
        with file:
            yield GrowingFile(path, file)

    def claim(self, name: str) -> Path:
        """Take a name for a file that the caller writes by other means, and make its folder."""
        path = self.path / name
        self._check(name)
        self._files.run("REPLACE INTO files VALUES (?, TRUE)", os.fsencode(name))
        with self._explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def owns(self, name: str) -> bool:
        """Whether this command wrote the file, in any run."""
        return bool(self._files.run("SELECT 1 FROM files WHERE name = ?", os.fsencode(name)))

    def keep(self, name: str) -> None:
        """Count a file of an earlier run as this run's too, so that it is not stale."""
        self._files.run("UPDATE files SET is_current = TRUE WHERE name = ?", os.fsencode(name))

    def remove(self, *names: str) -> None:
        """Remove files now, such as a report that is about to go out of date, if they are ours."""
        for name in filter(self.owns, names):
            with self._explained(self.path / name):
                (self.path / name).unlink(missing_ok=True)
            self._files.run("DELETE FROM files WHERE name = ?", os.fsencode(name))

    def remove_stale(self) -> None:
        """End a run: remove the command's files that it neither wrote nor kept.

        Another run may follow, in which every file must again be written or kept.
        """
        folders = set()
        for name, is_current in self._files.stream("SELECT name, is_current FROM files"):
            folder, file = os.path.split(os.fsdecode(name))
            folders.add(folder)
            if not is_current:
                (self.path / folder / file).unlink(missing_ok=True)
        for folder in sorted(folders, reverse=True):
            for leftover in (self.path / folder).glob(f"{self._prefix}-*{PARTIAL}"):
                leftover.unlink()
            with suppress(OSError):  # only an empty folder can be removed
                (self.path / folder).rmdir()
        self._files.run("DELETE FROM files WHERE NOT is_current")
        self._files.run("UPDATE files SET is_current = FALSE")

    def _start_list(self) -> None:
        with self._files.transaction():
            if not self._files.run("SELECT 1 FROM files LIMIT 1"):
                found = ((os.fsencode(name),) for name in unlisted_files(self.path, self.command))
                self._files.run_many("REPLACE INTO files VALUES (?, FALSE)", found)
            self._files.run("UPDATE files SET is_current = FALSE")

    def _check(self, name: str) -> None:
        # In this order, since another thread lists a name before it makes the file.
        if os.path.lexists(self.path / name) and not self.owns(name):
            raise self._refusal(name)

    def _refusal(self, name: str) -> OculiError:
        return OculiError(
            f"{self.path / name} exists and was not written by oculi {self.command}. "
            "Choose another folder."
        )

    @staticmethod
    @contextmanager
    def _explained(path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cannot_write(path, error) from None


@dataclass(frozen=True)
class GrowingFile:
    """Each piece of text reaches the file at once, and whole or not at all."""

    path: Path
    file: FileIO

    def write(self, text: str) -> None:
        start = self.file.tell()
        unwritten = text.encode(errors="backslashreplace")
        try:
            while unwritten:
                unwritten = unwritten[self.file.write(unwritten) :]
        except OSError as error:
            self.file.truncate(start)
            raise cannot_write(self.path, error) from None


def safe_stem(text: str) -> str:
    """The start of `text`, with nothing that a file's name cannot hold on any system.

    >>> safe_stem("../MRN 7/8")
    '_MRN_7_8'
    """
    return re.sub(r"[^\w.-]", "_", text)[:40].lstrip(".")


def cannot_write(path: Path, error: OSError) -> OculiError:
    """One line that says which file could not be written, why, and what to do."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    advice = "Free some space, then run the command again" if is_full else "Choose another folder"
    return OculiError(f"Cannot write {path}: {error.strerror or error}. {advice}.")
