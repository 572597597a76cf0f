"""The node's queue on disk: images to analyse, results to deliver, and what has been answered.

A file is durable before its row is committed, and its row is gone before it is removed. So a
crash leaves at worst a file with no row, which the next start takes in again (an image) or
removes (a result).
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
from oculi.pacs.logs import log
from oculi.pacs.peers import Destination
from oculi.runs.atomic import PARTIAL, write_durably
from oculi.runs.database import open_database

ROOM_FOR_IMAGES = 500_000_000
"""Bytes left free. Images stop first, so that those already acknowledged can still be answered."""
ROOM_FOR_RESULTS = 100_000_000

_FOLDERS = ("images", "results", "failed")
_VERSION_1 = """
CREATE TABLE waiting (image TEXT PRIMARY KEY, attempts INTEGER NOT NULL DEFAULT 0);
CREATE INDEX waiting_order ON waiting (attempts);
CREATE TABLE undelivered (
    image TEXT,
    kind TEXT,
    refusals INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (image, kind)
);
CREATE INDEX undelivered_order ON undelivered (refusals);
CREATE TABLE answered (instance BLOB, identity BLOB, PRIMARY KEY (instance, identity)) WITHOUT ROWID
"""
_VERSION_2 = """
ALTER TABLE answered RENAME COLUMN identity TO fingerprint;
CREATE TABLE destination (title TEXT NOT NULL, host TEXT NOT NULL, port INTEGER NOT NULL)
"""


@dataclass(frozen=True)
class QueuedImage:
    name: str
    crashes: int
    """How often its analysis began and never ended."""


@dataclass(frozen=True)
class QueuedResult:
    """One result object on its way to the PACS."""

    image: str
    kind: str
    refusals: int


class Queue:
    """The work for one PACS. Threads may share it, and a second process is refused.

    A queue belongs to the first `destination` that it is opened with. It opens with another only
    if `moved_from` names the one that it has. Its files' names are random: none comes from the
    network.
    """

    def __init__(
        self, folder: Path, destination: Destination, *, moved_from: Destination | None = None
    ) -> None:
        self.folder = folder
        self.destination = destination
        self.has_images = threading.Event()
        self.has_results = threading.Event()
        self._lock = threading.Lock()
        self._in_hand: set[QueuedImage] = set()

        path = folder / "queue.db"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists() and any((folder / name).exists() for name in _FOLDERS):
            raise OculiError(
                f"{folder} has other content and no queue.db. Choose another folder for the queue."
            )
        self._database = open_database(
            path,
            migrations=[_VERSION_1, _VERSION_2],
            durable=True,
            if_locked="Is another node using this queue?",
        )
        try:
            self._bind(moved_from)
            for name in _FOLDERS:
                (folder / name).mkdir(mode=0o700, exist_ok=True)
            self._recover()
        except BaseException:
            self.close()
            raise

    def image_path(self, image: str) -> Path:
        return self.folder / "images" / f"{image}.dcm"

    def result_path(self, image: str, kind: str) -> Path:
        return self.folder / "results" / f"{image}-{kind}.dcm"

    def add_image(self, content: bytes) -> str:
        """Once this returns the image's name, the image survives a crash."""
        image = secrets.token_hex(8)
        self._write(self.image_path(image), content, ROOM_FOR_IMAGES)
        with self._transaction() as database:
            database.execute("INSERT INTO waiting (image) VALUES (?)", [image])
        self.has_images.set()
        return image

    def take_image(self) -> QueuedImage | None:
        """The oldest waiting image that no thread has in hand. Call `release` when done with it.

        A crash counts against every image in hand. So an image that has been in one comes last and
        is taken alone, and a second crash is its own.
        """
        query = "SELECT image, attempts FROM waiting ORDER BY attempts, rowid LIMIT ?"
        with self._transaction() as database:
            taken = {image.name for image in self._in_hand}
            rows = database.execute(query, [len(taken) + 1]).fetchall()
            image = next((QueuedImage(*row) for row in rows if row[0] not in taken), None)
            if image is None or (taken and any(one.crashes for one in (image, *self._in_hand))):
                return None
            database.execute(
                "UPDATE waiting SET attempts = attempts + 1 WHERE image = ?", [image.name]
            )
            database.commit()
            self._in_hand.add(image)
        return image

    def release(self, image: QueuedImage) -> None:
        """If the image is still waiting, the attempt that just ended is not counted as a crash."""
        with self._transaction() as database:
            self._in_hand.remove(image)
            database.execute(
                "UPDATE waiting SET attempts = ? WHERE image = ?", [image.crashes, image.name]
            )

    def answered_fingerprints(self, instance: str) -> set[str]:
        """Those of the images that were answered under this hash of a SOP Instance UID."""
        query = "SELECT fingerprint FROM answered WHERE instance = ?"
        with self._transaction() as database:
            rows = database.execute(query, [bytes.fromhex(instance)])
            return {fingerprint.hex() for [fingerprint] in rows}

    def add_results(
        self, image: str, files: dict[str, bytes], *, instance: str, fingerprint: str
    ) -> None:
        """Queue all of an image's results or none. They are the same bytes each time they go."""
        for kind, content in files.items():
            self._write(self.result_path(image, kind), content, ROOM_FOR_RESULTS)
        with self._transaction() as database:
            database.execute("DELETE FROM waiting WHERE image = ?", [image])
            database.execute(
                "INSERT INTO answered VALUES (?, ?)",
                [bytes.fromhex(instance), bytes.fromhex(fingerprint)],
            )
            database.executemany(
                "INSERT INTO undelivered (image, kind) VALUES (?, ?)",
                [(image, kind) for kind in files],
            )
        self.has_results.set()

    def discard(self, image: str) -> None:
        """Remove an image that needs no result."""
        with self._transaction() as database:
            database.execute("DELETE FROM waiting WHERE image = ?", [image])
        self.image_path(image).unlink(missing_ok=True)

    def set_aside(self, image: str) -> None:
        """Keep in `failed/` an image that can be given no result."""
        path = self.image_path(image)
        if path.exists():
            path.replace(self.folder / "failed" / path.name)
        self.discard(image)

    def due_results(self, limit: int) -> list[QueuedResult]:
        """The oldest results whose time has come, those never refused first."""
        query = (
            "SELECT image, kind, refusals FROM undelivered WHERE due <= ?"
            " ORDER BY refusals, rowid LIMIT ?"
        )
        with self._transaction() as database:
            rows = database.execute(query, [time.monotonic(), limit])
            return [QueuedResult(*row) for row in rows]

    def postpone(self, result: QueuedResult, seconds: float) -> None:
        """Count a refusal, and offer the result again after a wait."""
        with self._transaction() as database:
            database.execute(
                "UPDATE undelivered SET refusals = refusals + 1, due = ?"
                " WHERE image = ? AND kind = ?",
                [time.monotonic() + seconds, result.image, result.kind],
            )

    def remove_result(self, result: QueuedResult) -> bool:
        """Remove a result, and with the last one its image. Returns whether it was the last."""
        with self._transaction() as database:
            database.execute(
                "DELETE FROM undelivered WHERE image = ? AND kind = ?", [result.image, result.kind]
            )
            others = database.execute("SELECT 1 FROM undelivered WHERE image = ?", [result.image])
            is_last = others.fetchone() is None
        self.result_path(result.image, result.kind).unlink(missing_ok=True)
        if is_last:
            self.image_path(result.image).unlink(missing_ok=True)
        return is_last

    def counts(self) -> tuple[int, int, int]:
        """Images to analyse, results to deliver, and images set aside."""
        query = "SELECT (SELECT count(*) FROM waiting), (SELECT count(*) FROM undelivered)"
        with self._transaction() as database:
            waiting, undelivered = database.execute(query).fetchone()
        return waiting, undelivered, len(list((self.folder / "failed").iterdir()))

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

    def _bind(self, moved_from: Destination | None) -> None:
        """Even an empty queue is bound: it would pass over images that another PACS has answered.

        Format version 1 recorded no destination, so such a queue takes the first that it is given.
        """
        wanted = self.destination
        with self._transaction() as database:
            row = database.execute("SELECT title, host, port FROM destination").fetchone()
            bound = Destination(*row) if row else None
            if bound == wanted:
                return
            if bound not in (None, moved_from):
                raise OculiError(
                    f"The queue in {self.folder} belongs to the PACS {bound}, not {wanted}. "
                    "For another PACS, choose another folder. If this is the same PACS at a new "
                    f"address, add --moved-from '{bound}'."
                )
            database.execute("DELETE FROM destination")
            database.execute(
                "INSERT INTO destination VALUES (?, ?, ?)", [wanted.title, wanted.host, wanted.port]
            )
        log.info("The queue, with any results that wait in it, now belongs to the PACS %s", wanted)

    def _recover(self) -> None:
        """Mend what a crash left, and forget waits: they were timed by the last process's clock."""
        on_disk = {path.stem for path in self.folder.glob("images/*.dcm")}
        with self._transaction() as database:
            database.execute("UPDATE undelivered SET due = 0")
            results = database.execute("SELECT image, kind FROM undelivered").fetchall()
            unanswered = on_disk - {image for image, _ in results}
            database.executemany(
                "INSERT OR IGNORE INTO waiting (image) VALUES (?)",
                [[image] for image in unanswered],
            )
        listed = {self.result_path(image, kind) for image, kind in results}
        unlisted = set(self.folder.glob("results/*.dcm")) - listed
        for path in (*unlisted, *self.folder.glob(f"*/.*{PARTIAL}")):
            path.unlink()
