"""What `oculi predict --out` writes: the tables, the overlays and the report."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.io.discovery import RESULTS_MARKER
from oculi.io.files import exists
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.table import CsvWriter
from oculi.runs.executors import Executor, ThreadExecutor
from oculi.runs.journal import Answer, Journal
from oculi.runs.output_folder import OutputFolder
from oculi.runs.run import Product, Run

RESULTS = "results.csv"
PARQUET = "results.parquet"
REPORT = "report.html"
OVERLAYS = "overlays"
DICOM = "dicom"

DicomMaker = Callable[[Path, Examination, Predictor], dict[str, bytes]]
"""From an input and its examination, to the content of DICOM files by name."""


@dataclass(frozen=True)
class ResultsFolder:
    """A folder that describes the latest run into it, and nothing else.

    for record in ResultsFolder(Path("results"), oculi.load()).fill(cases):
        print(record.triage)
    """

    path: Path
    predictor: Predictor
    cluster: Executor | None = None
    """Where to examine cases, if not on this machine. Then there are no overlays."""
    dicom: DicomMaker | None = None
    parquet: bool = False

    def fill(
        self, cases: Iterable[Case], *, inputs: Sequence[Path] = ()
    ) -> Generator[Record, None, None]:
        """Give each record once it is on disk. The report is written after the last.

        `inputs` are the paths that the user typed. One that seems mistyped is refused if the
        folder has results to lose.
        """
        products = self._products()
        subfolders = {OVERLAYS, *(product.subfolder for product in products)}
        self._refuse_foreign_subfolders(subfolders)
        names = [RESULTS, REPORT, *([PARQUET] if self.parquet else [])]
        with (
            OutputFolder(self.path, "predict", names=names) as folder,
            closing(
                Journal(folder.claim(f"{OVERLAYS}/{RESULTS_MARKER}"), self.predictor)
            ) as journal,
        ):
            if (self.path / RESULTS).exists():
                cases = self._refuse_typos(cases, inputs, journal)
            for subfolder in subfolders - {OVERLAYS}:
                folder.claim(f"{subfolder}/{RESULTS_MARKER}").touch()
            journal.begin_run(inputs)
            run = Run(folder, journal, self.cluster or ThreadExecutor(self.predictor), products)
            with closing(run.answers(cases)) as answers:
                yield from self._write_rows(folder, answers)
            self._write_summaries(folder, journal)
            journal.end_run()

    def _write_rows(self, folder: OutputFolder, answers: Iterator[Answer]) -> Iterator[Record]:
        first = list(islice(answers, 1))  # a run that cannot start leaves the earlier results
        folder.remove(REPORT, PARQUET)
        with folder.open_growing(RESULTS) as file:
            table = CsvWriter(file, self.predictor.spec.classes, extra=("overlay",))
            for answer in chain(first, answers):
                table.write(answer.record, overlay=overlay_of(answer))
                yield answer.record

    def _write_summaries(self, folder: OutputFolder, journal: Journal) -> None:
        from oculi.reports.summary import Entry, Summary  # Jinja would delay the first answer

        summary = Summary(self.predictor)
        for answer in journal.answers_of_run():
            overlay = overlay_of(answer)
            summary.add(Entry(answer.record, self.path / overlay if overlay else None))
        folder.write(REPORT, summary.render())
        if self.parquet:
            from oculi.reports.parquet import write_parquet

            records = (answer.record for answer in journal.answers_of_run())
            with folder.open(PARQUET) as file:
                write_parquet(records, file, self.predictor.spec.classes)

    def _products(self) -> list[Product]:
        products = [] if self.cluster else [Product(subfolder=OVERLAYS, make=self._overlay)]
        if self.dicom:
            products.append(Product(subfolder=DICOM, make=self._dicom_files, durable=True))
        return products

    def _overlay(self, case: Case, examination: Examination, key: str) -> dict[str, bytes]:
        if examination.photograph is None and examination.scans is None:
            return {}
        picture = draw_overlay(examination, self.predictor.spec.policy)
        return {f"{safe_stem(Path(case.name).name)}-{key[:12]}.jpg": encode_jpeg(picture)}

    def _dicom_files(self, case: Case, examination: Examination, key: str) -> dict[str, bytes]:
        source = case.image or case.volume
        return self.dicom(source, examination, self.predictor) if self.dicom and source else {}

    def _refuse_foreign_subfolders(self, subfolders: Iterable[str]) -> None:
        """Each gets a marker that hides it from later runs, so it must hold no user's pictures."""
        for path in (self.path / name for name in sorted(subfolders)):
            if not (path / RESULTS_MARKER).exists() and any(path.glob("*")):
                raise OculiError(
                    f"{path} exists and was not written by oculi predict. Choose another folder."
                )

    def _refuse_typos(
        self, cases: Iterable[Case], inputs: Sequence[Path], journal: Journal
    ) -> Iterator[Case]:
        """Refuse a missing input that the last run did not name, or a run with no file at all."""
        unchanged = f"The results in {self.path} are unchanged."
        for path in inputs:
            if not _is_there(path) and not journal.was_named(path):
                raise OculiError(f'No file or folder "{path}". Check its name. {unchanged}')
        remaining = iter(cases)
        passed = []
        for case in remaining:
            passed.append(case)
            if any(path and _is_there(path) for path in (case.image, case.volume)):
                return chain(passed, remaining)
        if passed:
            raise OculiError(
                f'No file "{passed[0].name}", nor any other input. Check the paths. {unchanged}'
            )
        return iter(())


def overlay_of(answer: Answer) -> str | None:
    """Its name, relative to the results folder."""
    return next(iter(answer.files.get(OVERLAYS, [])), None)


def safe_stem(text: str) -> str:
    """The start of `text`, with nothing that a file's name cannot hold on any system."""
    return re.sub(r"[^\w.-]", "_", text)[:40].lstrip(".")


def _is_there(path: Path) -> bool:
    """A broken link is there too: it gets an error record."""
    return os.path.lexists(path) or exists(path)
