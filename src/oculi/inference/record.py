"""The answer for one input."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from oculi.inference.geometry import Disc

Status = Literal["ok", "review", "ungradable", "error"]

DISCLAIMER = "Oculi is research software, not a medical device."


@dataclass(frozen=True, kw_only=True)
class Record:
    """`label`, `confidence` and `probabilities` are None unless the status is `ok` or `review`.

    `reason` is None only for `ok`. `disc` is in pixels of the upright, full-size picture.
    """

    input: str
    status: Status
    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    disc: Disc | None = None
    reason: str | None = None
    model: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Record":
        return replace(cls(**content), disc=content["disc"] and Disc(**content["disc"]))
