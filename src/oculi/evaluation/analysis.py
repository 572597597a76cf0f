"""The choices that shape an evaluation's figures, apart from its data and models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from oculi.core.errors import OculiError

Unit = Literal["picture", "eye", "patient"]


@dataclass(frozen=True, kw_only=True)
class Targets:
    """Where each class's ROC curve is read."""

    sensitivity: float = 0.95
    specificity: float = 0.95

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value <= 1:
                raise OculiError(f"--{name} is a share from 0 to 1, such as 0.95, not {value:g}.")


USUAL_TARGETS = Targets()


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """What counts as one case, and which figures are wanted besides the usual ones."""

    per: Unit = "picture"
    columns: Sequence[str] = ()
    """Results are also given for each value in these columns."""
    targets: Targets = USUAL_TARGETS
    prevalence: Mapping[str, float] = field(default_factory=dict)
    """For some of the first model's classes, their share of a population."""

    def __post_init__(self) -> None:
        if self.per not in get_args(Unit):
            raise OculiError(f"--per is picture, eye or patient, not '{self.per}'.")
        for share in self.prevalence.values():
            if not 0 < share < 1:
                raise OculiError(
                    f"--prevalence is a share between 0 and 1, such as 0.02, not {share:g}."
                )
