"""The node's memory: images to analyse, results to deliver, and hashes of what has been answered.

A file is durable before its row is committed, and its row is gone before it is removed. So a crash leaves at worst
a file with no row, which the next start takes in again (an image) or removes (a result).
"""

import errno
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.pacs.files import PARTIAL, write_durably

FORMAT_VERSION = 1
ROOM_FOR_IMAGES, ROOM_FOR_RESULTS = 500_000_000, 100_000_000
"""Bytes left free. Images stop first, so that those already acknowledged can still be answered."""

_SCHEMA = f"""
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS waiting (image TEXT PRIMARY KEY, attempts INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS waiting_order ON waiting (attempts);
CREATE TABLE IF NOT EXISTS undelivered (
    image TEXT, kind TEXT, refusals INTEGER NOT NULL DEFAULT 0, due REAL NOT NULL DEFAULT 0, PRIMARY KEY (image, kind));
CREATE INDEX IF NOT EXISTS undelivered_order ON undelivered (refusals);
CREATE TABLE IF NOT EXISTS answered (instance BLOB, identity BLOB, PRIMARY KEY (instance, identity)) WITHOUT ROWID;
UPDATE undelivered SET due = 0;
"""


@dataclass(frozen=True)
class Parcel:
    """One result object on its way to the PACS."""

    image: str
    kind: str
    refusals: int


class Queue:
    """Safe to share between threads; a second process is refused. Names are random: none comes from the network."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.has_images, self.has_results = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        path = folder / "queue.db"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists() and any(
            (folder / name).exists() for name in ("images", "results", "failed")
        ):
            raise OculiError(
                f"{folder} has other content and no queue.db. Choose another folder for the queue."
            )
        try:
            self._database = sqlite3.connect(path, timeout=1, check_same_thread=False)
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise OculiError(
                    f"{path} was written by a later Oculi: upgrade, or choose another folder."
                )
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise OculiError(f"{path}: {error}. Is another node using this queue?") from None
        for name in ("images", "results", "failed"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        self._recover()

    def image_path(self, image: str) -> Path:
        return self.folder / "images" / f"{image}.dcm"

    def result_path(self, image: str, kind: str) -> Path:
        return self.folder / "results" / f"{image}-{kind}.dcm"

    def add(self, content: bytes) -> str:
        """Once this returns the image's name, the image survives a crash."""
        image = secrets.token_hex(8)
        self._write(self.image_path(image), content, ROOM_FOR_IMAGES)
        with self._transaction() as database:
            database.execute("INSERT INTO waiting (image) VALUES (?)", (image,))
        self.has_images.set()
        return image

    def take(self) -> tuple[str, int] | None:
        """The next image, and how often its analysis began and never ended. Such images go to the back."""
        with self._transaction() as database:
            row = database.execute(
                "SELECT image, attempts FROM waiting ORDER BY attempts, rowid LIMIT 1"
            ).fetchone()
            if row:
                database.execute(
                    "UPDATE waiting SET attempts = attempts + 1 WHERE image = ?", row[:1]
                )
        return row

    def put_back(self, image: str) -> None:
        """Undo `take`, for a failure that is not the image's fault."""
        with self._transaction() as database:
            database.execute("UPDATE waiting SET attempts = attempts - 1 WHERE image = ?", (image,))

    def identities(self, instance: str) -> set[str]:
        """What has been answered under this hash of a SOP Instance UID."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT identity FROM answered WHERE instance = ?", (bytes.fromhex(instance),)
            )
            return {identity.hex() for (identity,) in rows}

    def answer(self, image: str, instance: str, identity: str, files: dict[str, bytes]) -> None:
        """Queue all of an image's results or none. From here on they never change, however often they are sent."""
        for kind, content in files.items():
            self._write(self.result_path(image, kind), content, ROOM_FOR_RESULTS)
        with self._transaction() as database:
            database.execute("DELETE FROM waiting WHERE image = ?", (image,))
            database.execute(
                "INSERT INTO answered VALUES (?, ?)",
                (bytes.fromhex(instance), bytes.fromhex(identity)),
            )
            database.executemany(
                "INSERT INTO undelivered (image, kind) VALUES (?, ?)", [(image, k) for k in files]
            )
        self.has_results.set()

    def discard(self, image: str) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM waiting WHERE image = ?", (image,))
        self.image_path(image).unlink(missing_ok=True)

    def set_aside(self, image: str) -> None:
        """Keep in `failed/` an image that can be given no result."""
        if (path := self.image_path(image)).exists():
            path.replace(self.folder / "failed" / path.name)
        self.discard(image)

    def due(self, limit: int) -> list[Parcel]:
        """The oldest results whose time has come, those never refused first."""
        query = "SELECT image, kind, refusals FROM undelivered WHERE due <= ? ORDER BY refusals, rowid LIMIT ?"
        with self._transaction() as database:
            return [Parcel(*row) for row in database.execute(query, (time.monotonic(), limit))]

    def postpone(self, parcel: Parcel, seconds: float) -> None:
        with self._transaction() as database:
            database.execute(
                "UPDATE undelivered SET refusals = refusals + 1, due = ? WHERE image = ? AND kind = ?",
                (time.monotonic() + seconds, parcel.image, parcel.kind),
            )

    def settle(self, parcel: Parcel) -> bool:
        """Remove a result, and with the last one its image. Returns whether it was the last."""
        with self._transaction() as database:
            database.execute(
                "DELETE FROM undelivered WHERE image = ? AND kind = ?", (parcel.image, parcel.kind)
            )
            is_last = not database.execute(
                "SELECT 1 FROM undelivered WHERE image = ?", (parcel.image,)
            ).fetchone()
        self.result_path(parcel.image, parcel.kind).unlink(missing_ok=True)
        if is_last:
            self.image_path(parcel.image).unlink(missing_ok=True)
        return is_last

    def counts(self) -> tuple[int, int, int]:
        """Images to analyse, results to deliver, and images set aside."""
        query = "SELECT (SELECT count(*) FROM waiting), (SELECT count(*) FROM undelivered)"
        with self._transaction() as database:
            waiting, undelivered = database.execute(query).fetchone()
        return waiting, undelivered, sum(1 for _ in (self.folder / "failed").iterdir())

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database:
            yield self._database

    def _write(self, path: Path, content: bytes, room: int) -> None:
        if shutil.disk_usage(self.folder).free - len(content) < room:
            raise OSError(
                errno.ENOSPC, f"Under {room // 10**6} MB would be left on the queue's disk"
            )
        write_durably(path, content)

    def _recover(self) -> None:
        with self._transaction() as database:
            parcels = database.execute("SELECT image, kind FROM undelivered").fetchall()
            images = {path.stem for path in self.folder.glob("images/*.dcm")} - {
                image for image, _ in parcels
            }
            database.executemany(
                "INSERT OR IGNORE INTO waiting (image) VALUES (?)", [(image,) for image in images]
            )
        strays = set(self.folder.glob("results/*.dcm")) - {
            self.result_path(*parcel) for parcel in parcels
        }
        for path in (*strays, *self.folder.glob(f"*/.*{PARTIAL}")):
            path.unlink()
