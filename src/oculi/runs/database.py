"""How Oculi opens the SQLite files that it keeps: journals, lists of outputs and the PACS queue."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from oculi.core.errors import OculiError

_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space, then run the command again.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, then run the command again.",
    sqlite3.SQLITE_CANTOPEN: "Can this folder be written to?",
}
_PAGE = 1000


def open_database(
    path: Path, *, migrations: Sequence[str], durable: bool, if_locked: str
) -> sqlite3.Connection:
    """Open or create a database, lock out other processes, and bring it to the newest format.

    Threads that share the connection must take turns.

    Args:
        path: The file.
        migrations: SQL scripts. The first makes format version 1, and each later one the next
            version. Each is applied whole or not at all.
        durable: Whether a commit must survive a power cut, and not only a crash.
        if_locked: What to ask the user if another process has the file.

    >>> script = "CREATE TABLE notes (text TEXT)"
    >>> notes = open_database(Path(":memory:"), migrations=[script], durable=False, if_locked="")
    >>> notes.execute("PRAGMA user_version").fetchone()
    (1,)
    >>> notes.close()
    """
    try:
        with ExitStack() as on_failure:
            database = sqlite3.connect(path, timeout=1, check_same_thread=False)
            on_failure.callback(database.close)
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            [found] = database.execute("PRAGMA user_version").fetchone()
            if found > len(migrations):
                raise OculiError(
                    f"{path} was written by a later Oculi: upgrade, or choose another folder."
                )
            database.execute("PRAGMA journal_mode = WAL")
            database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            for version, script in enumerate(migrations[found:], start=found + 1):
                database.executescript(f"BEGIN; {script}; PRAGMA user_version = {version}; COMMIT")
            on_failure.pop_all()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OculiError(f"{path}: {error}. {if_locked}") from None
        raise _explain(path, error) from None
    return database


class Database:
    """A database in an output folder. Threads may share it, and every failure is an OculiError.

    Each statement is committed at once, unless it is inside a `transaction`.
    """

    def __init__(self, path: Path, *, migrations: Sequence[str]) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection = open_database(
            path,
            migrations=migrations,
            durable=False,
            if_locked="Is another run writing to this folder?",
        )
        self._connection.isolation_level = None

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

    def sort(self, items: Iterable[tuple[Sequence[int | float | str], int]]) -> Iterator[int]:
        """Numbers in the order of their keys, as `sorted` would give them, but sorted on disk."""
        rows = ((*map(_sortable, key), number) for key, number in items)
        first = next(rows, None)
        if first is None:
            return
        columns = ", ".join(f"part{place}" for place in range(len(first)))
        marks = ", ".join("?" * len(first))
        self.run("DROP TABLE IF EXISTS sorted")
        self.run(f"CREATE TABLE sorted ({columns}, PRIMARY KEY ({columns})) WITHOUT ROWID")
        with self.transaction():
            self.run_many(f"INSERT INTO sorted VALUES ({marks})", chain([first], rows))
        yield from (row[-1] for row in self.stream(f"SELECT * FROM sorted ORDER BY {columns}"))
        self.run("DROP TABLE sorted")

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
            raise _explain(self.path, error) from None


def _sortable(part: int | float | str) -> int | float | bytes:
    """SQLite's text cannot hold every file name. UTF-8 sorts as the letters do."""
    return part.encode(errors="surrogatepass") if isinstance(part, str) else part


def _explain(path: Path, error: sqlite3.Error) -> OculiError:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return OculiError(f"{path}: {error}. {_ADVICE.get(primary_code, '')}".strip())
