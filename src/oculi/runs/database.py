"""How Oculi opens the SQLite files that it keeps: a run's journal and the DICOM node's queue."""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from oculi.core.errors import OculiError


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
        is_locked = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise OculiError(f"{path}: {error}. {if_locked if is_locked else ''}".strip()) from None
    return database
