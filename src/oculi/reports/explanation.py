"""The sentences around a result that the page, the report, the referral and DICOM results share.

What to do about a result is `record.advice`.
"""

from oculi.core.record import Finding, Record
from oculi.models.policy import Policy
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.wording import TONES, headline


def reasons(finding: Finding) -> list[str]:
    """The finding's reason, one sentence to an item."""
    return [sentence + "." for sentence in finding.reason.split(". ")] if finding.reason else []


def caveat(finding: Finding, policy: Policy) -> str | None:
    """What a reader might wrongly take from this answer."""
    if finding.label is None:
        return "Nothing has been ruled out."
    return policy.caveats.get(finding.label)


def other_eyes(record: Record, policy: Policy) -> str | None:
    """For a file that shows several eyes, a sentence on those that do not fill the record.

    For example: "The file shows 2 eyes. Besides this one: No swelling (routine)."
    """
    if not record.other_discs:
        return None
    others = "; ".join(
        f"{headline(other, policy)} ({other.triage})" for other in record.other_discs
    )
    return f"The file shows {len(record.other_discs) + 1} eyes. Besides this one: {others}."


def verdict(finding: Finding, policy: Policy) -> str:
    """The triage and the finding on one line, such as "Routine. No swelling"."""
    if finding.triage == "review" and finding.label:
        return f"{TONES[finding.triage].word}. {policy.label_words(finding.label)}"
    return f"{TONES[finding.triage].word}. {headline(finding, policy)}"


def picture_caption(examination: Examination, predictor: Predictor) -> str:
    volume = predictor.spec.preprocessing.volume
    if volume and not volume.has_image_file:
        return "The fundus, from the volume"
    return "The photograph, with a box on the disc" if examination.record.disc else "The photograph"


def heat_caption(examination: Examination) -> str:
    is_empty = examination.heat is None or not examination.heat.any()
    return "The heat map is empty" if is_empty else "Brightest where the model looked"


def model_note(predictor: Predictor) -> str:
    """Which model answered, and at what threshold."""
    threshold = f"{100 * predictor.threshold:g}%"
    return f"Model {predictor.model_id}. Answers below {threshold} confidence need review."
