"""How records are worded and ranked for people."""

import math

from oculi.core.record import Record
from oculi.models.policy import Policy

_LABELS = {
    "no_swelling": "No swelling",
    "edema": "Disc edema",
    "pseudopapilledema": "Pseudopapilledema",
}
STATUS_WORDS = {
    "ok": "Confident",
    "review": "Needs review",
    "ungradable": "Cannot be graded",
    "error": "Cannot be read",
}
NOT_HEALTHY = "“No swelling” does not mean healthy: no other eye disease is assessed."


def label_words(label: str) -> str:
    return _LABELS.get(label, label)


def headline(record: Record) -> str:
    if record.label is None:
        return STATUS_WORDS[record.status]
    return label_words(record.label) + (": needs review" if record.status == "review" else "")


def percent(probability: float) -> str:
    """Rounded down, so that nothing reads as certain or as past a threshold that it missed."""
    return f"{min(math.floor(round(probability * 1000, 6)), 999) / 10:.1f}%"


def urgency(record: Record, policy: Policy) -> tuple[int, int, float]:
    return policy.urgency(record)


def tone(record: Record, policy: Policy) -> str:
    """`urgent`, or else the status: what a page or overlay chooses its colour by."""
    return "urgent" if record.triage == "urgent" else record.status
