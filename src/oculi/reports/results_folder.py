"""What `oculi predict --out` and `oculi watch` write: tables, pictures and a worklist."""

import codecs
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import map_in_order
from oculi.core.record import Record
from oculi.io.discovery import RESULTS_MARKER
from oculi.pipeline.patients import PatientAnswer
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.explanation import model_note
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.referral_files import REFERRALS, make_referral, referral_name
from oculi.reports.table import CsvWriter, PatientCsvWriter, TextFile
from oculi.runs.executors import Executor, ThreadExecutor
from oculi.runs.journal import Answer, Journal
from oculi.runs.output_folder import OutputFolder, safe_stem
from oculi.runs.run import Product, Run
from oculi.runs.typos import refuse_typos

RESULTS = "results.csv"
PATIENTS = "patients.csv"
PARQUET = "results.parquet"
REPORT = "report.html"
OVERLAYS = "overlays"
DICOM = "dicom"

DicomMaker = Callable[[Path, Examination, Predictor], dict[str, bytes]]
"""From an input and its examination, to the content of DICOM files by name."""

_Visit = tuple[PatientAnswer, list[Answer]]


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What to write besides the tables, the overlays and the worklist."""

    dicom: DicomMaker | None = None
    parquet: bool = False
    pdf: bool = False

    @property
    def subfolders(self) -> list[str]:
        wanted = {OVERLAYS: True, DICOM: self.dicom, REFERRALS: self.pdf}
        return [name for name, is_wanted in wanted.items() if is_wanted]


@dataclass
class ResultsFolder:
    """A folder that describes the latest run into it, and nothing else.

    with ResultsFolder.open(Path("results"), oculi.load(), Outputs()) as results:
        for record in results.fill(cases):
            print(record.triage)
    """

    folder: OutputFolder
    journal: Journal
    predictor: Predictor
    outputs: Outputs
    cluster: Executor | None
    warn: Callable[[str], None]
    lacks_a_referral: bool = False

    @classmethod
    @contextmanager
    def open(
        cls,
        path: Path,
        predictor: Predictor,
        outputs: Outputs,
        *,
        cluster: Executor | None = None,
        warn: Callable[[str], None] = print,
    ) -> Iterator["ResultsFolder"]:
        """Take the folder, or refuse it if it is in use or a file of the user's is in the way.

        Args:
            cluster: Where to examine cases, if not on this machine. Then there are no overlays.
            warn: Is told why a patient got no referral.
        """
        for subfolder in outputs.subfolders:
            _refuse_foreign(path / subfolder)
        names = [RESULTS, PATIENTS, REPORT, *([PARQUET] if outputs.parquet else [])]
        with closing(OutputFolder(path, "predict", names=names)) as folder:
            journal_path = folder.claim(f"{OVERLAYS}/{RESULTS_MARKER}")
            with closing(Journal(journal_path, predictor)) as journal:
                yield cls(folder, journal, predictor, outputs, cluster, warn)

    @property
    def has_results(self) -> bool:
        return (self.folder.path / RESULTS).exists()

    def fill(
        self, cases: Iterable[Case], *, inputs: Sequence[Path] = ()
    ) -> Generator[Record, None, None]:
        """Give each record once its row is on disk. The other files are written after the last.

        `inputs` are the paths that the user typed. One that seems mistyped is refused if the
        folder has results to lose.
        """
        if self.has_results:
            cases = refuse_typos(cases, inputs, self.journal, self.folder.path)
        with closing(self._answers(cases, inputs)) as answers:
            first = list(islice(answers, 1))  # a run that cannot start leaves the earlier results
            self.folder.remove(REPORT, PATIENTS, PARQUET)
            with self.folder.open_growing(RESULTS) as file:
                yield from self._write_rows(file, chain(first, answers))
        self._finish(is_live=False)

    def renew(self, cases: Iterable[Case]) -> Generator[Record, None, None]:
        """As `fill`, for a folder that people have open: each file stays until it is replaced."""
        with closing(self._answers(cases, ())) as answers, self._open_text(RESULTS) as file:
            yield from self._write_rows(file, answers)
        self._finish(is_live=True)

    def _answers(
        self, cases: Iterable[Case], inputs: Sequence[Path]
    ) -> Generator[Answer, None, None]:
        products = [] if self.cluster else [Product(subfolder=OVERLAYS, make=self._overlay)]
        if self.outputs.dicom:
            products.append(Product(subfolder=DICOM, make=self._dicom_files, durable=True))
        for subfolder in self.outputs.subfolders:
            self.folder.claim(f"{subfolder}/{RESULTS_MARKER}").touch()
        self.journal.begin_run(inputs)
        executor = self.cluster or ThreadExecutor(self.predictor)
        return Run(self.folder, self.journal, executor, products).answers(cases)

    def _write_rows(self, file: TextFile, answers: Iterable[Answer]) -> Iterator[Record]:
        table = CsvWriter(file, self.predictor.spec.classes, extra=("overlay",))
        for answer in answers:
            table.write(answer.record, overlay=_overlay_of(answer))
            yield answer.record

    def _finish(self, *, is_live: bool) -> None:
        self._write_patients(is_live=is_live)
        if self.outputs.parquet:
            from oculi.reports.parquet import write_parquet  # an extra

            records = (answer.record for answer in self.journal.answers_of_run())
            with self.folder.open(PARQUET) as file:
                write_parquet(records, file, self.predictor.spec.classes)
        self.journal.end_run()
        self.folder.remove_stale()

    def _write_patients(self, *, is_live: bool) -> None:
        from oculi.reports.worklist import Worklist  # Jinja would delay the first answer

        policy = self.predictor.spec.policy
        worklist = Worklist(self.folder.path, policy)
        with self._open_text(PATIENTS) as file:
            table = PatientCsvWriter(file, extra=("referral",))
            for (patient, answers), referral in self._refer(self.journal.patients_of_run(policy)):
                table.write(patient, referral=referral)
                overlays = {id(answer.record): _overlay_of(answer) for answer in answers}
                worklist.add(patient, overlays, referral)
        self.folder.write(REPORT, worklist.render(model_note(self.predictor), is_live=is_live))

    def _refer(self, visits: Iterable[_Visit]) -> Iterator[tuple[_Visit, str | None]]:
        """Each visit with its referral's name. One of an earlier run is kept while it holds."""
        if not self.folder.owns(f"{REFERRALS}/{RESULTS_MARKER}"):
            return ((visit, None) for visit in visits)
        return map_in_order(lambda visit: (visit, self._referral(*visit)), visits)

    def _referral(self, patient: PatientAnswer, answers: list[Answer]) -> str | None:
        name = referral_name(patient, answers)
        if not (self.folder.path / name).exists():
            if not self.outputs.pdf:
                return None
            try:
                content = make_referral(patient, self.predictor)
            except OculiError as error:
                self.lacks_a_referral = True
                self.warn(f"No referral for {patient.records[0].input}. {error}.")
                return None
            self.folder.write(name, content)
        self.folder.keep(name)
        self.folder.keep(f"{REFERRALS}/{RESULTS_MARKER}")
        return name

    def _overlay(self, case: Case, examination: Examination, key: str) -> dict[str, bytes]:
        if examination.photograph is None and examination.scans is None:
            return {}
        picture = draw_overlay(examination, self.predictor.spec.policy)
        return {f"{safe_stem(Path(case.name).name)}-{key[:12]}.jpg": encode_jpeg(picture)}

    def _dicom_files(self, case: Case, examination: Examination, key: str) -> dict[str, bytes]:
        source = case.image or case.volume
        make = self.outputs.dicom
        return make(source, examination, self.predictor) if make and source else {}

    @contextmanager
    def _open_text(self, name: str) -> Iterator[TextFile]:
        with self.folder.open(name) as file:
            yield codecs.getwriter("utf-8")(file, "backslashreplace")


def _overlay_of(answer: Answer) -> str | None:
    return next(iter(answer.files.get(OVERLAYS, [])), None)


def _refuse_foreign(subfolder: Path) -> None:
    """It will get a marker that hides it from later runs, so it must hold no user's pictures."""
    if not (subfolder / RESULTS_MARKER).exists() and any(subfolder.glob("*")):
        raise OculiError(
            f"{subfolder} exists and was not written by oculi predict. Choose another folder."
        )
