"""A small SQLite file that one run holds at a time."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oculi.core.errors import OculiError

_ADVICE = {
    sqlite3.SQLITE_BUSY: "Is another run writing to this folder?",
    sqlite3.SQLITE_FULL: "Free some space, then run the command again.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, then run the command again.",
    sqlite3.SQLITE_CORRUPT: "Delete this file, then run the command again.",
    sqlite3.SQLITE_NOTADB: "Delete this file, then run the command again.",
}
_PAGE = 1000


class Database:
    """Threads may share it, and a second process is refused. Every failure is an OculiError."""

    def __init__(self, path: Path, *, format_version: int) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guarded():
            self._connection = sqlite3.connect(
                path, timeout=1, isolation_level=None, check_same_thread=False
            )
        try:
            self.run("PRAGMA locking_mode = EXCLUSIVE")
            self.version: int = self.run("PRAGMA user_version")[0][0]
            """The format that the file was in when it was opened. A new file has 0."""
            if self.version > format_version:
                raise OculiError(
                    f"{path} was written by a later Oculi: upgrade, or choose another folder."
                )
            self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = NORMAL")
        except OculiError:
            self.close()
            raise

    def run(self, statement: str, *values: object) -> list[Any]:
        """The rows that one statement gives."""
        with self._guarded():
            return self._connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        """One statement for each row of values."""
        with self._guarded():
            self._connection.executemany(statement, rows)

    def stream(self, statement: str, *values: object) -> Iterator[Any]:
        """As `run`, for more rows than memory should hold."""
        with self._guarded():
            cursor = self._connection.execute(statement, values)
        while True:
            with self._guarded():
                rows = cursor.fetchmany(_PAGE)
            if not rows:
                return
            yield from rows

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's statements take effect, or none."""
        with self._guarded(), self._connection:
            self.run("BEGIN")
            yield

    def close(self) -> None:
        with self._guarded():
            self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            advice = _ADVICE.get(primary_code, "Can this folder be written to?")
            raise OculiError(f"{self.path}: {error}. {advice}") from None
