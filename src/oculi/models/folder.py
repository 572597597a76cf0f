"""A model as a folder of data: `model.json`, `model.onnx`, `weights.safetensors` and `card.md`."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from oculi.core.errors import OculiError
from oculi.models.migrations import migrate
from oculi.models.schema import describe_invalid
from oculi.models.spec import FORMAT_VERSION, GRAPH, LocatorUsed, ModelSpec

BUNDLED = Path(__file__).parent.parent / "weights"
DEFAULT_MODEL = "disc-edema"
DEFAULT_LOCATOR = "disc-locator"

SPEC = "model.json"
WEIGHTS = "weights.safetensors"
CARD = "card.md"
LOCATOR = "locator"
"""The folder, inside a classifier's, that holds the locator it was trained with."""


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    spec: ModelSpec

    def check(self, name: str) -> None:
        """Refuse one of the model's files unless it matches its hash."""
        path = self.path / name
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise OculiError(f"{path}: {error.strerror}. Copy the whole folder again.") from None
        if digest != self.spec.files.get(name):
            raise OculiError(f"{path} does not match its hash in {SPEC}. Copy the folder again.")

    def read(self, name: str) -> bytes:
        self.check(name)
        return (self.path / name).read_bytes()

    def as_locator(self) -> tuple[LocatorUsed, dict[str, bytes]]:
        """How a classifier names this locator, and the files to put in its folder, by name."""
        used = LocatorUsed(name=self.spec.name, graph=self.spec.files[GRAPH])
        files = {f"{LOCATOR}/{GRAPH}": self.read(GRAPH), f"{LOCATOR}/{SPEC}": self.spec.to_json()}
        return used, files

    def open_locator(self) -> "ModelFolder":
        """The locator that this classifier was trained with. If it names none, the bundled one."""
        own = self.path / LOCATOR
        locator = open_model(own if own.is_dir() else DEFAULT_LOCATOR)
        used = self.spec.locator
        if used and used.graph != locator.spec.files.get(GRAPH):
            raise OculiError(
                f"{self.path} was trained with the locator '{used.name}', which is not in {own}. "
                "Copy the whole model folder again, or choose another with --locator."
            )
        return locator


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{SPEC}"))


def open_model(name_or_folder: str | Path) -> ModelFolder:
    """Open a bundled model by name, a model folder, or a training run that holds one.

    >>> open_model("disc-locator").spec.task
    'disc-location'
    """
    path = BUNDLED / name_or_folder if name_or_folder in bundled_names() else Path(name_or_folder)
    if not (path / SPEC).is_file() and (path / "model" / SPEC).is_file():
        path = path / "model"
    if not (path / SPEC).is_file():
        raise OculiError(
            f'No model "{name_or_folder}". Give a folder that holds {SPEC}, '
            f"or one of: {', '.join(bundled_names())}."
        )
    try:
        content = json.loads((path / SPEC).read_bytes())
        version = content["format_version"]
        if version > FORMAT_VERSION:
            raise OculiError(f"{path} is in model format {version}: upgrade Oculi to open it.")
        return ModelFolder(path, ModelSpec.model_validate(migrate(content)))
    except ValidationError as error:
        raise OculiError(f"{path / SPEC}: {describe_invalid(error)}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise OculiError(f"{path / SPEC} is damaged, or is not an Oculi model's.") from None
