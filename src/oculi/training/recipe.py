"""A recipe: every setting of a training run, as TOML."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, ValidationError

from oculi.core.errors import OculiError
from oculi.models.folder import DEFAULT_LOCATOR
from oculi.models.policy import Policy
from oculi.models.preprocessing import Preprocessing
from oculi.models.schema import Strict, describe_invalid

PAIRED = ("mod-net", "concatenation")
"""The architectures that take a volume."""

Share = Annotated[float, Field(ge=0, le=0.5)]


class DataSource(Strict):
    """A manifest under the data folder, and which of its rows to use."""

    manifest: str = Field(default="", description="Default: the data itself")
    name: str = ""
    label: str | None = Field(default=None, description="Given to rows that have none")
    exclude: dict[str, list[str]] = Field(
        default={}, description="Drop rows with these values, by column"
    )
    weight: float = Field(
        default=1, gt=0, description="How often a row is drawn, against other rows"
    )
    centred: bool = Field(
        default=False, description="Every picture is a crop with the disc near its middle"
    )
    credit: str = ""
    terms: str = ""


class Schedule(Strict):
    epochs: int = Field(default=20, ge=1)
    samples_per_epoch: int | None = Field(
        default=None, ge=2, description="Default: the training set's size"
    )
    batch_size: int = Field(default=16, ge=2, description="For each device")
    learning_rate: float = Field(default=1e-3, gt=0)
    final_rate: float = Field(
        default=0.02, ge=0, le=1, description="Where the cosine ends, as a share"
    )
    warmup: float = Field(default=0.05, ge=0, lt=1, description="A share of all steps")
    weight_decay: float = Field(default=0.02, ge=0)
    averaging: float = Field(
        default=0.1, ge=0, lt=1, description="The share of steps that weights average over"
    )
    patience: int = Field(
        default=8, ge=0, description="Stop after this many epochs with no gain. 0 never stops"
    )


class Recipe(Strict):
    name: str = "model"
    summary: str = ""
    architecture: str = "wha-net"
    options: dict[str, Any] = {}
    pretrained: bool = Field(
        default=False, description="Start from ImageNet weights, which are downloaded"
    )
    weights: str | None = Field(
        default=None, description="For MOD-Net, a ResNet's safetensors file to start from"
    )
    start_from: str | None = Field(default=None, description="A model to fine-tune")
    teachers: list[str] = Field(
        default=[], description="Models whose mean answer is learnt in place of the labels"
    )
    locator: str = Field(
        default=DEFAULT_LOCATOR, description="The model that finds discs in the data"
    )
    seed: int = Field(default=0, ge=0)
    devices: int | None = Field(
        default=None, ge=1, description="GPUs, or else CPU processes. Default: every GPU"
    )
    data: list[DataSource] = []
    classes: list[str] | None = Field(
        default=None, description="Their order. Default: alphabetical"
    )
    preprocessing: Preprocessing = Preprocessing()
    augmentation: Literal["robust", "paper", "none"] = "robust"
    graft_onto: list[str] = Field(
        default=[], description="Classes whose retina other discs are moved into"
    )
    balance: float = Field(
        default=0.5, ge=0, le=1, description="0 draws rows equally, 1 draws classes equally"
    )
    label_smoothing: float = Field(default=0.03, ge=0, lt=1)
    focal_gamma: float = Field(default=0, ge=0, description="0 is cross-entropy")
    modality_dropout: tuple[Share, Share] = Field(
        default=(0.15, 0.15), description="Of images, and of volumes"
    )
    noise_variance: tuple[Share, Share] = Field(
        default=(1e-4, 2e-3), description="Of pairs, on a scale of 0 to 1"
    )
    schedule: Schedule = Schedule()
    mirror: bool = Field(default=True, description="Average each answer with the mirror image's")
    threshold: float = Field(default=0.95, ge=0, le=1)
    odds: dict[str, PositiveFloat] = Field(
        default={}, description="These classes share their total chance by these weights"
    )
    policy: Policy | None = None

    @property
    def is_locator(self) -> bool:
        return self.architecture == "disc-locator"


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}.") from None
    except ValidationError as error:
        raise OculiError(f"{path}: {describe_invalid(error)}") from None
    except ValueError as error:
        raise OculiError(f"{path} is not UTF-8 TOML: {error}") from None
