"""A follow-up in words, and as a page: side by side, as a flicker and on a timeline."""

import datetime
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.pipeline.follow_up import NOT_VALIDATED, Change, FollowUp, Step
from oculi.pipeline.predictor import Predictor
from oculi.reports import explanation
from oculi.reports.overlay import encode_jpeg
from oculi.reports.pages import render_page
from oculi.runs.output_folder import OutputFolder

REPORT = "compare.html"
FIGURES = "compare.json"

CHANGE_WORDS = {
    Change.MORE: "More swelling",
    Change.LESS: "Less swelling",
    Change.NONE: "No clear change",
}


@dataclass(frozen=True, kw_only=True)
class Mark:
    """A scored photograph on the timeline. Lengths are shares of the plot, from its bottom left."""

    step: Step
    name: str
    across: float
    up: float
    reach: float
    """Half the spread. Two marks show a change if their bars do not overlap."""


def summary(result: FollowUp) -> str:
    """The answer in words, such as "Same eye. No clear change since the last visit."."""
    if result.change is None:
        return f"These cannot be compared. {result.reason}."
    eye = "Same eye." if result.same_eye else "Not all of these show the same eye."
    return f"{eye} {CHANGE_WORDS[result.change]} since the visit before."


def step_names(result: FollowUp) -> list[str]:
    """Each photograph's number, with its date if that is known."""
    return [
        f"Visit {number}" + (f", {step.record.date}" if step.record.date else "")
        for number, step in enumerate(result.steps, start=1)
    ]


def step_words(step: Step) -> str:
    """What changed at one photograph, or why that is unknown."""
    if step.change is None:
        return step.reason or "The starting point"
    words = CHANGE_WORDS[step.change]
    if step.change_since_first and step.change_since_first != step.change:
        return f"{words}. Since the start: {CHANGE_WORDS[step.change_since_first].lower()}"
    return words


def timeline(result: FollowUp) -> list[Mark]:
    """Spaced by date if every photograph has one, and otherwise evenly."""
    named = zip(result.steps, step_names(result), strict=True)
    scored = [(step, name) for step, name in named if step.score is not None]
    if len(scored) < 2 or result.spread is None:
        return []
    dates = [step.record.date for step, _ in scored]
    times = list(range(len(scored)))
    if all(dates) and len(set(dates)) == len(dates):
        times = [datetime.date.fromisoformat(str(date)).toordinal() for date in dates]
    scores = np.array([step.score for step, _ in scored], float)
    lowest = scores.min() - result.spread
    height = scores.max() + result.spread - lowest
    return [
        Mark(
            step=step,
            name=name,
            across=(time - times[0]) / (times[-1] - times[0]),
            up=float((score - lowest) / height),
            reach=float(result.spread / 2 / height),
        )
        for (step, name), time, score in zip(scored, times, scores, strict=True)
    ]


def render_follow_up(template: str, result: FollowUp, predictor: Predictor) -> Iterator[str]:
    """The whole page, `follow_up.html`, or its body alone, `follow_up_view.html`."""
    return render_page(
        template,
        policy=predictor.spec.policy,
        result=result,
        summary=summary(result),
        names=step_names(result),
        marks=timeline(result),
        caution=NOT_VALIDATED,
        model_note=explanation.model_note(predictor),
        step_words=step_words,
        jpeg=encode_jpeg,
    )


def write_follow_up(path: Path, result: FollowUp, predictor: Predictor) -> None:
    """Write REPORT, which needs no other file and runs no script, and FIGURES."""
    page = render_follow_up("follow_up.html", result, predictor)
    with OutputFolder(path, "compare", names=[REPORT, FIGURES]) as folder:
        folder.write(REPORT, page)
        folder.write(FIGURES, json.dumps(result.to_dict(), indent=2) + "\n")
