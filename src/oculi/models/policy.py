"""What a model's classes mean for the patient, and how to word them."""

from pydantic import Field

from oculi.core.record import Finding, Status
from oculi.core.triage import Triage
from oculi.models.schema import Strict


class Advice(Strict):
    """One plain sentence for each triage. A site may reword them in `model.json`."""

    urgent: str = "Have a clinician see this patient today."
    review: str = "Have a clinician look at this picture: nothing has been ruled out."
    retake: str = "Take the picture again, or examine the eye: nothing has been ruled out."
    routine: str = "This picture calls for no action, but any symptoms override that."


class Policy(Strict):
    """How a model's answers are triaged. Nothing is harmless unless it is named so.

    >>> policy = Policy(harmless=["healthy"], urgent=["tumour"])
    >>> [policy.triage("ok", label).value for label in ("healthy", "scar", "tumour")]
    ['routine', 'review', 'urgent']
    """

    harmless: list[str] = []
    """Classes whose `ok` answers are routine."""
    urgent: list[str] = []
    """Classes that are urgent at any confidence, the most urgent first."""
    always_review: dict[str, str] = {}
    """Classes that are never `ok`, each with the reason."""
    advice: Advice = Field(default_factory=Advice)
    words: dict[str, str] = {}
    """How to show a class to people, if not by its name."""
    caveats: dict[str, str] = {}
    """For a class, what a reader might wrongly take from it."""
    synonyms: dict[str, list[str]] = {}
    """Other names of a class, by which a model that is trained from this one inherits its rules."""

    def check(self, classes: list[str]) -> None:
        """Raise ValueError if a rule names no class, since it would then never apply."""
        for key in ("harmless", "urgent", "always_review", "words", "caveats", "synonyms"):
            check_classes(f"policy.{key}", list(getattr(self, key)), classes)
        for name in self.harmless:
            if name in self.urgent:
                raise ValueError(f"the class '{name}' cannot be both harmless and urgent")

    def triage(self, status: Status, label: str | None) -> Triage:
        if label is None:
            return Triage.RETAKE
        if label in self.urgent:
            return Triage.URGENT
        if status == "ok" and label in self.harmless:
            return Triage.ROUTINE
        return Triage.REVIEW

    def advise(self, triage: Triage) -> str:
        return getattr(self.advice, triage.value)

    def label_words(self, label: str) -> str:
        return self.words.get(label, label)

    def urgency(self, finding: Finding) -> tuple[int, int, float]:
        """A key that sorts the most urgent first: by triage, urgent class, then chance of harm."""
        place = self.urgent.index(finding.label) if finding.label in self.urgent else 0
        chances = finding.probabilities or {}
        harm = sum(chance for name, chance in chances.items() if name not in self.harmless)
        return finding.triage.rank(), place, -round(harm, 6)


def check_classes(key: str, named: list[str], classes: list[str]) -> None:
    """Raise ValueError unless everything that the setting `key` names is a class."""
    for name in named:
        if name not in classes:
            raise ValueError(f"{key} names '{name}', which is not one of: {', '.join(classes)}")
