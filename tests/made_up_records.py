"""Records that no model made, for tests of what is done with records."""

from oculi import Record, Triage
from oculi.models.policy import Policy

POLICY = Policy(harmless=["flat"], urgent=["swollen"])
CLASSES = ["flat", "swollen", "odd"]
_ANSWERS = {
    "urgent": ("ok", "swollen"),
    "review": ("review", "odd"),
    "retake": ("ungradable", None),
    "routine": ("ok", "flat"),
}


def made_up(triage, name="a.jpg", *, confidence=0.98, **identity):
    status, label = _ANSWERS[triage]
    chances = dict.fromkeys(CLASSES, (1 - confidence) / 2) | {label: confidence}
    return Record(
        input=name,
        status=status,
        label=label,
        confidence=confidence if label else None,
        probabilities=chances if label else None,
        reason=None if status == "ok" else "Blurred",
        model="made-up@0",
        triage=Triage(triage),
        advice=POLICY.advise(Triage(triage)),
        **identity,
    )
