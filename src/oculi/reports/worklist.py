"""`report.html`: the patients of a run, most urgent first, in a page of bounded size."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.models.policy import Policy
from oculi.pipeline.patients import UNKNOWN_EYE, PatientAnswer
from oculi.reports import explanation
from oculi.reports.pages import render_page
from oculi.reports.wording import EYE_WORDS, counted, headline

MOST_PHOTOGRAPHS = 6000
"""Rows are added until the page describes this many photographs."""
MOST_OF_AN_EYE = 6
MOST_PICTURES = 200
"""Overlays inside the page. The others are linked."""
MOST_OPEN = 10
"""A list no longer than this starts with its rows open."""

ALONE = "No patient is stated, so this answer is only for what this file shows."


@dataclass(frozen=True)
class Shot:
    record: Record
    overlay: str | None
    """Relative to the page."""
    embedded: Path | None
    """The same file, if the page holds a copy."""


@dataclass(frozen=True, kw_only=True)
class Row:
    answer: PatientAnswer
    title: str
    triage: Triage
    advice: str
    searched_text: str
    shots: dict[str, list[Shot]]
    referral: str | None


class Worklist:
    """Counts every patient that it is given, and keeps the first. Add the most urgent first.

    A photograph of no known patient keeps its own triage. As a patient it could never be routine,
    and a folder of unnamed pictures would show nothing but retakes.
    """

    def __init__(self, folder: Path, policy: Policy) -> None:
        self.counts: Counter[Triage] = Counter()
        self.rows: list[Row] = []
        self._folder = folder
        self._policy = policy
        self._patients = 0
        self._photographs = 0
        self._listed = 0
        self._embedded = 0

    def add(
        self, answer: PatientAnswer, overlays: Mapping[int, str | None], referral: str | None = None
    ) -> None:
        """`overlays` are by the `id` of each record. They and `referral` are relative names."""
        records = answer.records
        is_alone = answer.patient is None
        triage = records[0].triage if is_alone else answer.triage
        self.counts[triage] += 1
        self._patients += not is_alone
        self._photographs += len(records)
        if self._listed >= MOST_PHOTOGRAPHS:
            return
        shots = {
            name: [self._shot(record, overlays) for record in eye.records[:MOST_OF_AN_EYE]]
            for name, eye in answer.eyes.items()
        }
        words = [answer.patient, answer.date, triage]
        for record in (shot.record for listed in shots.values() for shot in listed):
            words += [record.input, record.volume, headline(record, self._policy)]
        row = Row(
            answer=answer,
            title=answer.patient or records[0].input,
            triage=triage,
            advice=f"{records[0].advice} {ALONE}" if is_alone else answer.advice,
            searched_text=" ".join(dict.fromkeys(filter(None, words))),
            shots=shots,
            referral=referral,
        )
        self.rows.append(row)

    @property
    def dates(self) -> list[str]:
        """Of the rows, the latest first."""
        return sorted({row.answer.date for row in self.rows if row.answer.date}, reverse=True)

    @property
    def census(self) -> str:
        """Such as "3 photographs: 1 patient visit, and 1 photograph of no known patient"."""
        alone = self.counts.total() - self._patients
        if not self._patients:
            return counted(alone, "photograph")
        text = f"{counted(self._photographs, 'photograph')}: "
        text += counted(self._patients, "patient visit")
        return f"{text}, and {counted(alone, 'photograph')} of no known patient" if alone else text

    def render(self, model_note: str, *, is_live: bool = False) -> Iterator[str]:
        """The page in pieces. A live page gives the time of day, and reloads itself."""
        now = datetime.now()
        script = (files("oculi.reports") / "templates" / "worklist.js").read_text(encoding="utf-8")
        return render_page(
            "worklist.html",
            policy=self._policy,
            worklist=self,
            made=f"{now:%A} {now.day} {now:%B %Y}" + (f", {now:%H:%M}" if is_live else ""),
            is_live=is_live,
            starts_open=len(self.rows) <= MOST_OPEN and not is_live,
            model_note=model_note,
            explanation=explanation,
            eye_words={eye or UNKNOWN_EYE: words for eye, words in EYE_WORDS.items()},
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )

    def _shot(self, record: Record, overlays: Mapping[int, str | None]) -> Shot:
        self._listed += 1
        overlay = overlays.get(id(record))
        if overlay is None or self._embedded == MOST_PICTURES:
            return Shot(record, overlay, None)
        self._embedded += 1
        return Shot(record, overlay, self._folder / overlay)
