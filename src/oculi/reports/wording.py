"""The words and colours for triage, status and eyes, the same on every screen and in every file.

A model's classes are worded by its policy, never here.
"""

import math
from dataclasses import dataclass

from oculi.core.record import Finding
from oculi.core.triage import Triage
from oculi.models.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Tone:
    """How a triage looks. It has a word and a shape, so that colour never stands alone."""

    word: str
    sign: str
    ink: str
    """For text and lines on white, or on `tint`."""
    tint: str
    dark_ink: str
    """For text and lines on a dark page or a photograph, or on `dark_tint`."""
    dark_tint: str
    terminal: str | None
    """One of a terminal's own colours, or None for its usual one."""


TONES = {
    Triage.URGENT: Tone(
        word="Urgent",
        sign="▲",
        ink="#b3261e",
        tint="#fcefee",
        dark_ink="#ff9c94",
        dark_tint="#3d1d1b",
        terminal="red",
    ),
    Triage.REVIEW: Tone(
        word="Needs review",
        sign="◆",
        ink="#8a5a00",
        tint="#fdf6e6",
        dark_ink="#f2c25e",
        dark_tint="#372c12",
        terminal="yellow",
    ),
    Triage.RETAKE: Tone(
        word="Retake",
        sign="✕",
        ink="#55616f",
        tint="#f1f3f6",
        dark_ink="#b4bfcc",
        dark_tint="#29303a",
        terminal="magenta",
    ),
    Triage.ROUTINE: Tone(
        word="Routine",
        sign="✓",
        ink="#1d6b4a",
        tint="#eef7f2",
        dark_ink="#7fd6aa",
        dark_tint="#16301f",
        terminal=None,
    ),
}
STATUS_WORDS = {
    "ok": "Confident",
    "review": "Needs review",
    "ungradable": "Cannot be graded",
    "error": "Cannot be read",
}
EYE_WORDS = {"OD": "Right eye", "OS": "Left eye", None: "Eye not stated"}


def headline(finding: Finding, policy: Policy) -> str:
    """What was found, in a few words. Show it beside the triage's word.

    >>> headline(Finding(status="error", reason="Empty", triage=Triage.RETAKE), Policy())
    'Cannot be read'
    """
    if finding.label is None:
        return STATUS_WORDS[finding.status]
    doubt = ": needs review" if finding.status == "review" else ""
    return policy.label_words(finding.label) + doubt


def percent(probability: float) -> str:
    """Rounded down, so that nothing reads as certain or as past a threshold that it missed.

    >>> percent(0.94999), percent(1.0)
    ('94.9%', '99.9%')
    """
    return f"{min(math.floor(round(probability * 1000, 6)), 999) / 10:.1f}%"


def counted(count: int, thing: str) -> str:
    """A number with its noun.

    >>> counted(1, "patient"), counted(2000, "patient")
    ('1 patient', '2,000 patients')
    """
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"
