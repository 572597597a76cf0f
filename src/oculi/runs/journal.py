"""Answers already computed, so that an interrupted run carries on where it stopped."""

import json
import sqlite3
import threading
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.core.record import Record

FORMAT_VERSION = 1


class Journal:
    """Records by key, in SQLite. Safe to share between threads; a second process is refused."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise OculiError(f"{path} was written by a later Oculi: upgrade, or choose another folder.")
            self._database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {FORMAT_VERSION};"
                "CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, record TEXT NOT NULL)"
            )
        except sqlite3.Error as error:
            raise OculiError(f"{path}: {error}. Is another run writing to this folder?") from None

    def get(self, key: str) -> Record | None:
        with self._lock:
            row = self._database.execute("SELECT record FROM records WHERE key = ?", (key,)).fetchone()
        return row and Record.from_dict(json.loads(row[0]))

    def put(self, key: str, record: Record) -> None:
        with self._lock:
            self._database.execute("REPLACE INTO records VALUES (?, ?)", (key, json.dumps(record.to_dict())))

    def close(self) -> None:
        with self._lock:
            self._database.close()
