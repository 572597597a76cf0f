"""What to do about an answer."""

from enum import StrEnum


class Triage(StrEnum):
    """Every screen, sort order, colour and file takes its urgency from this.

    >>> min([Triage.ROUTINE, Triage.REVIEW], key=Triage.rank)
    <Triage.REVIEW: 'review'>
    """

    URGENT = "urgent"
    """The label is one that the model marks urgent, at any confidence."""
    REVIEW = "review"
    """Any other answer that is not routine."""
    RETAKE = "retake"
    """Nothing is known about this eye."""
    ROUTINE = "routine"
    """A confident answer, with a label that the model names as harmless."""

    def rank(self) -> int:
        """0 for the most urgent."""
        return list(Triage).index(self)
