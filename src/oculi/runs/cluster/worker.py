"""What runs on each of the cluster's cores."""

import tempfile
import warnings
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.models.spec import GRAPH
from oculi.models.folder import SPEC
from oculi.models.folder import open_model
from oculi.pipeline.predictor import Predictor
from oculi.pipeline.predictor import load
from oculi.core.record import Record
from oculi.reports.batch import examine_case

NOT_SHARED = "A worker sees another file at this path, or none. Mount the archive at the same path on every node"


@dataclass(frozen=True)
class Shipment:
    """The driver's predictor, as data. A worker's own copy of a model plays no part."""

    files: dict[str, dict[str, bytes]]
    threshold: float
    identity: str

    @classmethod
    def pack(cls, predictor: Predictor, *, model: str | Path, locator: str | Path | None) -> "Shipment":
        """`model` and `locator` are what `predictor` was loaded from."""
        folders = {"model": predictor.model, "locator": predictor.locator}
        files = {
            role: {SPEC: (folder.path / SPEC).read_bytes(), GRAPH: folder.read(GRAPH)}
            for role, folder in folders.items()
        }
        return cls(files, predictor.threshold, _identity(predictor))

    def unpack(self) -> Predictor:
        with tempfile.TemporaryDirectory() as root:
            for role, files in self.files.items():
                Path(root, role).mkdir()
                for name, content in files.items():
                    Path(root, role, name).write_bytes(content)
            predictor = load(Path(root, "model"), locator=Path(root, "locator"), threshold=self.threshold)
        if _identity(predictor) != self.identity:
            raise OculiError(f"it has {_identity(predictor)}, and this machine has {self.identity}")
        return predictor


@dataclass(frozen=True)
class Job:
    """A case as another machine must see it. The manifest's other columns stay on the driver."""

    case: Case
    name: str
    files: list[tuple[int, int] | None]

    @classmethod
    def of(cls, case: Case) -> "Job":
        image, volume = (path and path.absolute() for path in (case.image, case.volume))
        return cls(Case(image=image, volume=volume, eye=case.eye), case.name, [_look(image), _look(volume)])

    def answer(self, predictor: Predictor) -> Record:
        """Never raises or warns: either would reach Ray's logs, and might quote a file's name or a DICOM tag."""
        reason = NOT_SHARED
        if self.files == [_look(self.case.image), _look(self.case.volume)]:
            try:
                with warnings.catch_warnings(action="ignore"):
                    return replace(examine_case(predictor, self.case, explain=False).record, input=self.name)
            except Exception as error:
                reason = f"A worker failed on this case ({type(error).__name__})"
        return replace(predictor.fail(self.case, reason), input=self.name)


def _identity(predictor: Predictor) -> str:
    return f"{predictor.model_id} in Oculi {version('oculi')}"


def _look(path: Path | None) -> tuple[int, int] | None:
    """The size and the second of the last change, which every machine that mounts the file agrees on."""
    try:
        return (path.stat().st_size, int(path.stat().st_mtime)) if path else None
    except (OSError, ValueError):
        return None
