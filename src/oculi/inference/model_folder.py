"""A model as a folder of data: `model.json`, `model.onnx`, `weights.safetensors` and `card.md`."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from oculi.errors import OculiError
from oculi.inference.preprocessing import Floats, Preprocessing

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "weights"
DEFAULT_MODEL = "disc-edema"
DEFAULT_LOCATOR = "disc-locator"
INFO, GRAPH, WEIGHTS, CARD = "model.json", "model.onnx", "weights.safetensors", "card.md"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Calibration(Strict):
    temperature: float = Field(default=1.0, gt=0, description="Logits are divided by this")
    odds: dict[str, float] = Field(default={}, description="These classes share their total chance by these weights")
    min_familiarity: float = Field(default=-1.0, description="A case less like the training set goes to review")

    def apply(self, logits: Floats, classes: list[str]) -> Floats:
        """Logits to probabilities."""
        scaled = logits.astype(np.float64) / self.temperature
        if named := [index for index, name in enumerate(classes) if name in self.odds]:
            weighted = scaled[named] + np.log([self.odds[classes[index]] for index in named])
            scaled[named] = weighted - np.logaddexp.reduce(weighted) + np.logaddexp.reduce(scaled[named])
        return np.exp(scaled - np.logaddexp.reduce(scaled))


class Policy(Strict):
    """How a model's answers are triaged."""

    urgent: list[str] = Field(default=[], description="Classes to list first, the most urgent leading")
    always_review: dict[str, str] = Field(default={}, description="Classes that are never `ok`, with the reason")


class DataCredit(Strict):
    name: str
    cases: int
    credit: str = ""
    terms: str = ""


class ModelInfo(Strict):
    """The content of `model.json`."""

    format_version: int = FORMAT_VERSION
    name: str
    summary: str = ""
    task: Literal["classification", "disc-location"]
    architecture: str
    options: dict[str, Any] = {}
    parameters: int = 0
    classes: list[str] = []
    preprocessing: Preprocessing
    calibration: Calibration = Calibration()
    threshold: float = Field(default=0.95, ge=0, le=1)
    policy: Policy = Policy()
    data: list[DataCredit] = []
    results: dict[str, Any] = {}
    files: dict[str, str] = Field(default={}, description="SHA-256 of each file")


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    info: ModelInfo

    def check(self, name: str) -> None:
        """Refuse one of the model's files unless it matches its hash."""
        try:
            with (self.path / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise OculiError(f"{self.path / name}: {error.strerror}. Copy the whole model folder again.") from None
        if digest != self.info.files.get(name):
            raise OculiError(f"{self.path / name} does not match its hash in {INFO}. Copy the folder again.")

    def read(self, name: str) -> bytes:
        self.check(name)
        return (self.path / name).read_bytes()

    def fingerprint(self) -> str:
        """Everything here that can change an answer."""
        settings = self.info.model_dump(
            include={"classes", "preprocessing", "calibration", "policy"}, exclude_none=True
        )
        return json.dumps([self.info.files.get(GRAPH), settings], sort_keys=True)


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{INFO}"))


def open_model(name_or_folder: str | Path) -> ModelFolder:
    """Open a bundled model by name, a model folder, or a training run that holds one."""
    path = BUNDLED / name_or_folder if name_or_folder in bundled_names() else Path(name_or_folder)
    if not (path / INFO).is_file() and (path / "model" / INFO).is_file():
        path = path / "model"
    if not (path / INFO).is_file():
        names = ", ".join(bundled_names())
        raise OculiError(f'No model "{name_or_folder}". Give a folder that holds {INFO}, or one of: {names}.')
    try:
        content = json.loads((path / INFO).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise OculiError(f"{path} is in model format {content['format_version']}: upgrade Oculi to open it.")
        return ModelFolder(path, ModelInfo.model_validate(content))
    except ValidationError as error:
        raise OculiError(f"{path / INFO}: {describe_invalid(error)}") from None
    except (ValueError, KeyError, TypeError):
        raise OculiError(f"{path / INFO} is damaged, or is not an Oculi model's.") from None


def describe_invalid(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
