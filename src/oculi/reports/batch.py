"""Predict many cases, and optionally fill a results folder as the answers come."""

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import map_in_order
from oculi.core.record import Record
from oculi.io.discovery import RESULTS_MARKER
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.summary import Entry, Summary
from oculi.reports.table import CsvWriter
from oculi.runs.journal import Journal

DicomWriter = Callable[[Path, Examination, Predictor, Path], object]
"""Given an input, its examination and a folder, it writes the results there under names that never vary."""


def examine_case(predictor: Predictor, case: Case, *, explain: bool = True) -> Examination:
    return predictor.examine(case, explain=explain)


class ResultsFolder:
    """`results.csv`, `overlays/`, `report.html` and perhaps `dicom/`. No case is computed twice."""

    def __init__(
        self, path: Path, predictor: Predictor, *, write_dicom: DicomWriter | None = None
    ) -> None:
        self.path, self.predictor, self._write_dicom = path, predictor, write_dicom
        is_ours = (path / "overlays" / RESULTS_MARKER).exists()
        names = ("results.csv", "results.parquet", "report.html", "overlays")
        taken = [name for name in names if (path / name).exists() and not is_ours]
        marker = path / "dicom" / RESULTS_MARKER
        if write_dicom and not marker.exists() and any(marker.parent.glob("*")):
            taken.append("dicom")
        if taken:
            raise OculiError(
                f"{path / taken[0]} exists and was not written by oculi predict. Choose another folder."
            )
        (path / "overlays").mkdir(parents=True, exist_ok=True)
        self._journal = Journal(path / "overlays" / RESULTS_MARKER)
        if write_dicom and not marker.exists():
            marker.parent.mkdir(exist_ok=True)
            marker.write_text(uuid.uuid4().hex)
        # An answer is reused only if its DICOM objects went into this very folder.
        self._dicom_folder = marker.read_text() if write_dicom else ""

    def fill(self, cases: Iterable[Case]) -> Iterator[Record]:
        """Yield each record once it is on disk. The report is written after the last."""
        summary = Summary(self.predictor)
        for name in ("report.html", "results.parquet"):
            (self.path / name).unlink(missing_ok=True)  # it would describe another run
        table = (self.path / "results.csv").open(
            "w", encoding="utf-8", errors="backslashreplace", newline=""
        )
        with closing(self._journal), table:
            rows = CsvWriter(table, self.predictor.spec.classes, extra=("overlay",))
            for entry in self._entries(cases):
                rows.write(entry.record, overlay=entry.overlay and f"overlays/{entry.overlay.name}")
                summary.add(entry)
                yield entry.record
        summary.write(self.path / "report.html")

    def _entries(self, cases: Iterable[Case]) -> Iterator[Entry]:
        return map_in_order(self._answer, cases)

    def _answer(self, case: Case) -> Entry:
        key = self._key(case)
        stem = re.sub(r"[^\w.-]", "_", (case.image or case.volume or Path()).name)[:40].lstrip(".")
        overlay = self.path / "overlays" / f"{stem}-{key[:12]}.jpg"
        if overlay.exists() and (record := self._journal.get(key + self._dicom_folder)):
            return Entry(record, overlay)
        examination = examine_case(self.predictor, case)
        if self._write_dicom and (source := case.image or case.volume):
            self._write_dicom(source, examination, self.predictor, self.path / "dicom")
        if examination.photograph is None and examination.scans is None:
            return Entry(examination.record, None)
        overlay.write_bytes(encode_jpeg(draw_overlay(examination, self.predictor.spec.policy)))
        self._journal.put(key + self._dicom_folder, examination.record)
        return Entry(examination.record, overlay)

    def _key(self, case: Case) -> str:
        """Changes with the files, the eye, the model and the threshold."""
        files = [(os.fspath(path), _stamp(path)) for path in (case.image, case.volume) if path]
        settings = (
            vars(case.identity),
            case.refusal,
            self.predictor.model_id,
            self.predictor.threshold,
        )
        return hashlib.sha256(ascii((files, settings)).encode()).hexdigest()


def _stamp(path: Path) -> tuple[object, ...] | None:
    """The change time and inode expose a file swapped for another of the same size and date."""
    try:
        stat = path.stat()
        inside = (
            [_stamp(file) for file in sorted(path.iterdir()) if file.is_file()]
            if path.is_dir()
            else []
        )
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, *inside
