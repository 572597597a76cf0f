"""What runs on each of the cluster's cores."""

import tempfile
import warnings
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import BATCH_SIZE, batched
from oculi.core.record import Record
from oculi.io.files import file_on_disk
from oculi.models.folder import SPEC
from oculi.models.spec import GRAPH
from oculi.pipeline.predictor import Predictor, load
from oculi.pipeline.request import Request

NOT_SHARED = (
    "A worker sees another file at this path, or none. "
    "Mount the archive at the same path on every node"
)


@dataclass(frozen=True)
class PackedModel:
    """The driver's classifier and locator, as data. A worker's own copies play no part."""

    files: dict[str, dict[str, bytes]]
    threshold: float
    description: str

    @classmethod
    def pack(cls, predictor: Predictor) -> "PackedModel":
        folders = {"model": predictor.model, "locator": predictor.locator}
        files = {
            role: {SPEC: (folder.path / SPEC).read_bytes(), GRAPH: folder.read(GRAPH)}
            for role, folder in folders.items()
        }
        return cls(files, predictor.threshold, _describe(predictor))

    def unpack(self) -> Predictor:
        with tempfile.TemporaryDirectory() as root:
            for role, files in self.files.items():
                Path(root, role).mkdir()
                for name, content in files.items():
                    Path(root, role, name).write_bytes(content)
            locator = Path(root, "locator")
            predictor = load(Path(root, "model"), locator=locator, threshold=self.threshold)
        if _describe(predictor) != self.description:
            raise OculiError(
                f"it has {_describe(predictor)}, and this machine has {self.description}"
            )
        return predictor


@dataclass(frozen=True)
class Job:
    """A case as another machine must see it. The manifest's other columns stay on the driver."""

    request: Request
    """With the case's identity and refusal, and with absolute paths."""
    files: dict[Path, tuple[int, int] | None]
    """How the driver sees them."""

    @classmethod
    def of(cls, case: Case) -> "Job":
        image = case.image and case.image.absolute()
        volume = case.volume and case.volume.absolute()
        request = replace(Request.of(case), image=image, volume=volume)
        return cls(request, {path: _size_and_time(path) for path in (image, volume) if path})

    def checked(self) -> Request:
        """The request, refused unless this machine sees the same files."""
        is_shared = all(_size_and_time(path) == seen for path, seen in self.files.items())
        return self.request if is_shared else replace(self.request, refusal=NOT_SHARED)


def answer_jobs(jobs: list[Job], predictor: Predictor) -> list[Record]:
    """Never raises or warns: either would reach Ray's logs, and might quote a name or a tag."""
    batches = batched((job.checked() for job in jobs), BATCH_SIZE)
    with warnings.catch_warnings(action="ignore"):
        return [record for batch in batches for record in _answer(batch, predictor)]


def _answer(requests: list[Request], predictor: Predictor) -> list[Record]:
    try:
        return [each.record for each in predictor.examine_batch(requests, explain=False)]
    except Exception as error:
        if len(requests) > 1:  # find the one at fault
            return [record for request in requests for record in _answer([request], predictor)]
        reason = f"A worker failed on this case ({type(error).__name__})"
        return [predictor.fail(requests[0], reason)]


def _describe(predictor: Predictor) -> str:
    return f"{predictor.model_id} in Oculi {version('oculi')}"


def _size_and_time(path: Path) -> tuple[int, int] | None:
    """In bytes and whole seconds, on which all machines that mount the file agree."""
    try:
        stat = file_on_disk(path).stat()
    except (OSError, ValueError):
        return None
    return stat.st_size, int(stat.st_mtime)
