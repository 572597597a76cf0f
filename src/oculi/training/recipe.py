"""A recipe: every setting of a training run, as TOML."""

import math
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationError

from oculi.core.errors import OculiError
from oculi.datasets.splits import SHARES
from oculi.models.folder import DEFAULT_LOCATOR
from oculi.models.policy import Policy
from oculi.models.preprocessing import Preprocessing
from oculi.models.schema import Strict, describe_invalid
from oculi.models.spec import QualityLimits, Screening

PAIRED = ("mod-net", "concatenation")
"""The architectures that take a volume."""

AFTER_TRAINING = {
    "name",
    "summary",
    "threshold",
    "odds",
    "screening",
    "policy",
    "quality",
    "repeat_spread",
    "int8",
}
"""The keys that have no effect on the weights, and so may change when a run is resumed."""

Share = Annotated[float, Field(ge=0, le=0.5)]


def _list_shares(shares: object) -> object:
    """They may also be text, such as "80/10/10"."""
    if isinstance(shares, str):
        return shares.replace("%", "").replace(",", "/").replace(":", "/").split("/")
    return shares


class RowRule(Strict):
    """A label or a weight for those of a manifest's rows that match."""

    where: dict[str, re.Pattern[str]]
    """A regular expression to find in each of these columns."""
    label: str | None = None
    """Given to matching rows that have none. Default: they stay as they are."""
    weight: float = Field(default=1, gt=0)
    """Multiplies the manifest's weight."""
    or_label: str | None = None
    """A class that these rows resemble. The recipe's `doubt` says how often they get it."""


class DataSource(Strict):
    """A manifest under the data folder, and which of its rows to use."""

    manifest: str = ""
    """Default: the data itself."""
    name: str = ""
    label: str | None = None
    """Given to rows that have none."""
    columns: dict[str, str | list[str]] = {}
    """This manifest's own headings. Default: the recipe's `columns`."""
    exclude: dict[str, list[str]] = {}
    """Drop rows with these values, by column."""
    weight: float = Field(default=1, gt=0)
    """How often a row is drawn, against other rows."""
    centred: bool = False
    """Every picture is a crop with the disc near its middle."""
    rules: list[RowRule] = []
    """The first that matches a row applies to it, in place of `label`."""
    train_only: bool = False
    """Keep none of its rows for validation or test, as for a set with too few of a class."""
    credit: str = ""
    terms: str = ""


class Schedule(Strict):
    """How long and how fast a network learns."""

    epochs: int = Field(default=20, ge=1)
    samples_per_epoch: int | None = Field(default=None, ge=2)
    """Default: the training set's size."""
    batch_size: int = Field(default=16, ge=2)
    """For each device."""
    learning_rate: float = Field(default=1e-3, gt=0)
    final_rate: float = Field(default=0.02, ge=0, le=1)
    """Where the cosine ends, as a share of the learning rate."""
    warmup: float = Field(default=0.05, ge=0, lt=1)
    """The share of all steps over which the rate rises."""
    weight_decay: float = Field(default=0.02, ge=0)
    averaging: float = Field(default=0.1, ge=0, lt=1)
    """The share of all steps that weights are averaged over."""
    patience: int = Field(default=8, ge=0)
    """Stop after this many epochs with no gain. 0 never stops."""

    def steps_per_epoch(self, training_rows: int, devices: int) -> int:
        return math.ceil((self.samples_per_epoch or training_rows) / (self.batch_size * devices))


class TeacherStage(Strict):
    """A teacher that the run first trains itself, from pretrained weights and on the same rows."""

    architecture: str
    options: dict[str, Any] = {}
    schedule: Schedule


class Recipe(Strict):
    """Every setting of a run. `resolve_recipe` makes one with the command line's defaults.

    >>> Recipe(architecture="resnet18", schedule={"epochs": 5}).schedule.batch_size
    16
    """

    name: str = "model"
    summary: str = ""

    architecture: str = "wha-net"
    options: dict[str, Any] = {}
    pretrained: bool = False
    """Start from ImageNet weights, which are downloaded."""
    weights: str | None = None
    """A safetensors or PyTorch file to start from: a timm network's, or a ResNet's for MOD-Net."""
    start_from: str | None = None
    """A model to fine-tune."""
    teachers: list[str | TeacherStage] = []
    """Models whose mean answer is learnt in place of the labels."""
    label_share: float = Field(default=0, ge=0, le=1)
    """With teachers, the share of a labelled row's loss that its label still gives."""

    columns: dict[str, str | list[str]] = {}
    """The manifest's own heading for each of Oculi's columns, such as `{image = "Foto"}`."""
    split: Annotated[list[float], BeforeValidator(_list_shares)] = list(SHARES)
    """The shares of train, val and test, where the data gives no split."""
    data: list[DataSource] = []
    leave_out: list[str] = []
    """Manifests of `data` that this run does not read, so that they can stand for unseen sites."""
    classes: list[str] | None = None
    """Their order. Default: alphabetical."""
    locator: str = DEFAULT_LOCATOR
    """The model that finds discs in the data, and later for the trained model."""
    preprocessing: Preprocessing = Preprocessing()
    clinical: list[str] = []
    """Manifest columns, of numbers or categories, that the model reads beside the pictures."""

    augmentation: Literal["robust", "paper", "none"] = "robust"
    graft_onto: list[str] = []
    """Classes whose retina other discs are moved into."""
    obscured: float = Field(default=0, ge=0, le=1)
    """The share of disc views that get haze, blur, banding, glare or another obstacle."""
    doubt: float = Field(default=0, ge=0, le=1)
    """The share of a row's draws that take its rule's `or_label` in place of its label."""
    balance: float = Field(default=0.5, ge=0, le=1)
    """0 draws rows equally often, and 1 draws classes equally often."""
    modality_dropout: tuple[Share, Share] = (0.15, 0.15)
    """How often a pair loses its image, and how often its volume."""
    noise_variance: tuple[Share, Share] = (1e-4, 2e-3)
    """The least and most noise that is added to pairs, on a scale of 0 to 1."""

    label_smoothing: float = Field(default=0.03, ge=0, lt=1)
    focal_gamma: float = Field(default=0, ge=0)
    """0 is cross-entropy."""
    schedule: Schedule = Schedule()
    screening_steps: int = Field(default=20, ge=0)
    """Batches that a WHA-Net's `screening_heads` learn from, once the classifier has finished."""
    seed: int = Field(default=0, ge=0)
    devices: int | None = Field(default=None, ge=1)
    """GPUs, or else CPU processes. Default: every GPU."""

    int8: bool = False
    """Export a locator in 8-bit integers."""
    mirror: bool = True
    """Average each answer with the mirror image's."""
    threshold: float = Field(default=0.95, ge=0, le=1)
    odds: dict[str, PositiveFloat] = {}
    """These classes share their total chance by these weights. Default: the parent's."""
    screening: Screening = Field(default_factory=Screening)
    """The odds of harm and the limit for clearing. Its temperature is always fitted."""
    policy: Policy | None = None
    """Keys that it leaves out are inherited: see `training.rules`."""
    quality: QualityLimits = Field(default_factory=QualityLimits)
    repeat_spread: PositiveFloat | None = None
    """What `oculi compare` takes for noise. It is measured for each model, so never inherited."""

    @property
    def finished_teachers(self) -> list[str]:
        return [teacher for teacher in self.teachers if isinstance(teacher, str)]

    @property
    def teacher_stages(self) -> list["Recipe"]:
        """A whole recipe for each teacher that must be trained first."""
        common: dict[str, Any] = {
            "pretrained": True,
            "start_from": None,
            "weights": None,
            "teachers": [],
        }
        return [
            self.model_copy(update=common | dict(teacher) | {"seed": self.seed + number})
            for number, teacher in enumerate(self.teachers, start=1)
            if isinstance(teacher, TeacherStage)
        ]

    @property
    def is_locator(self) -> bool:
        return self.architecture == "disc-locator"


def read_recipe(path: Path) -> Recipe:
    """Read a TOML file. Raise OculiError, naming the key, if a setting is unknown or invalid.

    Its key `extends` may name another recipe, whose top-level keys stand unless it gives its own.
    """
    settings = _read_toml(path)
    if base := settings.pop("extends", None):
        settings = _read_toml(path.parent / str(base)) | settings
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise OculiError(f"{path}: {describe_invalid(error)}") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise OculiError(f"{path} is not UTF-8 TOML: {error}") from None
