"""Visits of one eye: whether it is the same eye, and whether its swelling has changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from typing import Any

import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.core.identity import ConflictError, settle
from oculi.core.record import Record
from oculi.models.spec import ModelSpec
from oculi.pipeline.predictor import Input, Predictor
from oculi.pipeline.reading import enlarge
from oculi.pipeline.registration import Shot, lay_over, register
from oculi.pipeline.request import Request

FORMAT_VERSION = 1
MOST_VISITS = 50
PICTURE_SIZE = 720
CLOSE_UP_DIAMETERS = 3

NOT_VALIDATED = (
    "The direction of change has not been clinically validated, and is no grade of swelling. "
    "Judge by the pictures."
)


class Change(StrEnum):
    MORE = "more_swelling"
    LESS = "less_swelling"
    NONE = "no_clear_change"


@dataclass(frozen=True, kw_only=True)
class Step:
    """One photograph of a series. The first is what the others are laid over."""

    record: Record
    same_eye: bool | None = None
    """Whether its vessels are the first photograph's. None if either was not read."""
    score: float | None = None
    """The model's log odds of harm. None unless it can be set beside the others'."""
    change: Change | None = None
    """Since the last photograph before it that has a score."""
    change_since_first: Change | None = None
    reason: str | None = None
    """Why it has no score."""
    picture: Pixels | None = None
    """(size, size, 3): the whole field, aligned with the first if it is the same eye."""
    close_up: Pixels | None = None
    """Likewise, around the first photograph's disc."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "same_eye": self.same_eye,
            "change": self.change and self.change.value,
            "change_since_first": self.change_since_first and self.change_since_first.value,
            "score": self.score,
            "reason": self.reason,
            "record": self.record.to_dict(),
        }


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """A series of photographs in order of time. Its answer is the last one's."""

    steps: list[Step]
    spread: float | None
    """Scores that differ by no more than this show no clear change."""

    @property
    def same_eye(self) -> bool | None:
        answers = {step.same_eye for step in self.steps}
        if False in answers:
            return False
        return None if None in answers else True

    @property
    def change(self) -> Change | None:
        return self.steps[-1].change

    @property
    def reason(self) -> str | None:
        """Why there is no `change`."""
        if self.change:
            return None
        return next(step.reason for step in reversed(self.steps) if step.reason)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "same_eye": self.same_eye,
            "change": self.change and self.change.value,
            "reason": self.reason,
            "spread": self.spread,
            "caution": NOT_VALIDATED,
            "visits": [step.to_dict() for step in self.steps],
        }


def compare(predictor: Predictor, photographs: Sequence[Input]) -> FollowUp:
    """Align photographs of one eye, the earliest first, and say whether the swelling has changed.

    >>> import oculi
    >>> from oculi.example import PHOTOGRAPH
    >>> oculi.compare(oculi.load(), [PHOTOGRAPH, PHOTOGRAPH]).same_eye
    True
    """
    if not 2 <= len(photographs) <= MOST_VISITS:
        raise OculiError(
            f"Give from 2 to {MOST_VISITS} photographs of one eye, the earliest first."
        )
    spec = predictor.spec
    if spec.preprocessing.view != "disc":
        raise OculiError(f"{spec.name} reads whole pictures, and only discs can be compared.")
    requests = map(Request.of, photographs)
    looks = (_look(predictor, request) for request in requests)
    first_record, first_shot = next(looks)
    steps = [_first_step(first_record, first_shot)]
    steps += [_later_step(record, shot, first_record, first_shot) for record, shot in looks]
    _check_order([step.record for step in steps])
    return FollowUp(steps=_score(steps, spec), spread=spec.repeat_spread)


def swelling_score(record: Record, spec: ModelSpec) -> float:
    """The log odds that a graded disc is not harmless."""
    harm = min(max(spec.chance_of_harm(record.probabilities or {}), 1e-6), 1 - 1e-6)
    return round(math.log(harm / (1 - harm)), 3)


def _look(predictor: Predictor, request: Request) -> tuple[Record, Shot | None]:
    examination = predictor.examine(request, explain=False)
    record = examination.record
    field = examination.camera_field
    if field is None or request.image is None:
        return record, None
    field = enlarge(request.image, field, PICTURE_SIZE / max(field.pixels.shape[:2]))
    return record, Shot(field, record.disc and field.to_field(record.disc))


def _first_step(record: Record, shot: Shot | None) -> Step:
    if shot is None:
        return Step(record=record)
    return Step(record=record, same_eye=True, **_pictures(shot, np.eye(3), shot))


def _later_step(record: Record, shot: Shot | None, first: Record, first_shot: Shot | None) -> Step:
    if shot is None or first_shot is None:
        return replace(_first_step(record, shot), same_eye=None)
    homography = register(first_shot, shot)
    if homography is None:
        reason = "Its vessels do not match the first photograph's: another eye, or too unclear"
        return replace(_first_step(record, shot), same_eye=False, reason=reason)
    step = Step(record=record, same_eye=True, **_pictures(shot, homography, first_shot))
    try:
        settle(
            {
                "the first photograph": replace(first.identity, date=None),
                "this one": replace(record.identity, date=None),
            }
        )
    except ConflictError as conflict:
        return replace(step, reason=f"{conflict}, though the vessels match. One is misfiled")
    return step


def _pictures(shot: Shot, homography: Floats, frame: Shot) -> dict[str, Any]:
    near = Square.around(frame.disc, CLOSE_UP_DIAMETERS) if frame.disc else frame.whole
    return {
        "picture": lay_over(shot, homography, frame.whole, PICTURE_SIZE),
        "close_up": lay_over(shot, homography, near, PICTURE_SIZE * 2 // 3),
    }


def _check_order(records: list[Record]) -> None:
    dated = [record for record in records if record.date]
    for earlier, later in pairwise(dated):
        if str(earlier.date) > str(later.date):
            raise OculiError(
                f"{later.input} was taken before {earlier.input}. Give the earliest first."
            )


def _score(steps: list[Step], spec: ModelSpec) -> list[Step]:
    scored = []
    scores: list[float] = []
    for step in steps:
        if reason := step.reason or _why_no_score(step, spec):
            scored.append(replace(step, reason=reason))
            continue
        score = swelling_score(step.record, spec)
        if scores and spec.repeat_spread:
            step = replace(
                step,
                change=_change(score - scores[-1], spec.repeat_spread),
                change_since_first=_change(score - scores[0], spec.repeat_spread),
            )
        scores.append(score)
        scored.append(replace(step, score=score))
    return scored


def _why_no_score(step: Step, spec: ModelSpec) -> str | None:
    record = step.record
    if record.other_discs:
        return "The file shows several eyes: give this one in a file of its own"
    if record.label is None:
        return record.reason
    if step.same_eye is None:
        return "The first photograph could not be read"
    if spec.repeat_spread is None:
        return "Nobody has measured how this model's answers vary between repeat photographs"
    return None


def _change(difference: float, spread: float) -> Change:
    if abs(difference) <= spread:
        return Change.NONE
    return Change.MORE if difference > 0 else Change.LESS
