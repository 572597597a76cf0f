"""Answers already computed, so that an interrupted run carries on where it stopped."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from oculi.core.case import Case
from oculi.core.record import Record
from oculi.core.visit import Visit
from oculi.io.files import file_on_disk
from oculi.models.policy import Policy
from oculi.pipeline.patients import PatientAnswer, answer_visit
from oculi.pipeline.predictor import Predictor
from oculi.runs.database import Database

_MIGRATIONS = [
    "CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, record TEXT NOT NULL)",
    # An answer of format 1 may have missed a second eye or a conflict of identity. Only reading its
    # file again can tell, so none is carried over.
    """
    DROP TABLE IF EXISTS records;
    CREATE TABLE answers (key TEXT PRIMARY KEY, record TEXT, files TEXT);
    CREATE TABLE given (position INTEGER PRIMARY KEY, key TEXT, visit TEXT);
    CREATE INDEX given_by_visit ON given (visit);
    CREATE TABLE named (path BLOB PRIMARY KEY)
    """,
]
_FIRST_OF_EACH_VISIT = """
    SELECT position FROM given WHERE visit IS NULL
    UNION ALL SELECT MIN(position) FROM given WHERE visit IS NOT NULL GROUP BY visit
"""
_SAME_VISIT = """
    SELECT key, record, files FROM given JOIN answers USING (key)
    WHERE position = ? OR visit = (SELECT visit FROM given WHERE position = ?)
"""


@dataclass(frozen=True)
class Answer:
    """A case's record, with the files that were made of its examination."""

    key: str
    record: Record
    files: dict[str, list[str]]
    """For each subfolder, names relative to the results folder."""


class Journal:
    """Answers by key, and the order in which the present run gave them. Threads may share it."""

    def __init__(self, path: Path, predictor: Predictor) -> None:
        self._settings = (version("oculi"), predictor.model_id, predictor.threshold)
        self._clinical = [column.name for column in predictor.spec.preprocessing.clinical or ()]
        self._database = Database(path, migrations=_MIGRATIONS)
        self._database.run("PRAGMA secure_delete = ON")  # it holds patients' ids

    def key(self, case: Case) -> str:
        """Changes with anything that can change the case's answer."""
        files = [path and (os.fspath(path), stamp(path)) for path in (case.image, case.volume)]
        history = map(case.columns.get, self._clinical)
        stated = (case.name, vars(case.identity), case.refusal, *history)
        return hashlib.sha256(ascii((files, stated, self._settings)).encode()).hexdigest()

    def get(self, key: str) -> Answer | None:
        rows = self._database.run("SELECT key, record, files FROM answers WHERE key = ?", key)
        return _decode(*rows[0]) if rows else None

    def put(self, answer: Answer) -> None:
        self._database.run(
            "REPLACE INTO answers VALUES (?, ?, ?)",
            answer.key,
            json.dumps(answer.record.to_dict()),
            json.dumps(answer.files),
        )

    def was_named(self, path: Path) -> bool:
        """Whether the last run's command named this path, other than as a folder."""
        return bool(self._database.run("SELECT 1 FROM named WHERE path = ?", os.fsencode(path)))

    def begin_run(self, inputs: Iterable[Path]) -> None:
        """Forget the last run's order and `inputs`, but none of its answers."""
        files = ((os.fsencode(path),) for path in inputs if not path.is_dir())
        with self._database.transaction():
            self._database.run("DELETE FROM given")
            self._database.run("DELETE FROM named")
            self._database.run_many("REPLACE INTO named VALUES (?)", files)

    def add_to_run(self, answer: Answer) -> None:
        record = answer.record
        visit = json.dumps([record.patient, record.date]) if record.patient else None
        self._database.run("INSERT INTO given (key, visit) VALUES (?, ?)", answer.key, visit)

    def answers_of_run(self) -> Iterator[Answer]:
        """In input order."""
        rows = self._database.stream(
            "SELECT key, record, files FROM given JOIN answers USING (key) ORDER BY position"
        )
        return (_decode(*row) for row in rows)

    def patients_of_run(self, policy: Policy) -> Iterator[tuple[PatientAnswer, list[Answer]]]:
        """As `by_patient`, with each patient's answers. Only one patient at a time is in memory."""

        def read(position: int) -> tuple[PatientAnswer, list[Answer]]:
            answers = [_decode(*row) for row in self._database.run(_SAME_VISIT, position, position)]
            visit = Visit(tuple(answer.record for answer in answers))
            return answer_visit(visit, policy), answers

        firsts = (position for (position,) in self._database.stream(_FIRST_OF_EACH_VISIT))
        keyed = ((read(position)[0].urgency, position) for position in firsts)
        return map(read, self._database.sort(keyed))

    def end_run(self) -> None:
        """Forget every answer that this run did not give: it may be of a corrected identity."""
        self._database.run("DELETE FROM answers WHERE key NOT IN (SELECT key FROM given)")

    def close(self) -> None:
        self._database.close()


def stamp(path: Path) -> tuple[object, ...] | None:
    """Changes whenever a file does, or one directly inside a folder. None if there is no file.

    The change time and inode expose a file that was swapped for another of the same size and date.
    """
    try:
        stat = file_on_disk(path).stat()
        files = [file for file in sorted(path.iterdir()) if file.is_file()] if path.is_dir() else []
    except (OSError, ValueError):
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, *map(stamp, files)


def _decode(key: str, record: str, files: str) -> Answer:
    return Answer(key, Record.from_dict(json.loads(record)), json.loads(files))
