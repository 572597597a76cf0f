"""The words around a result that the web page and the referral share."""

from oculi.core.record import Record
from oculi.models.policy import Policy
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports import wording


def badge(record: Record, policy: Policy) -> str:
    """Says in a word what `wording.tone` says in a colour."""
    if wording.tone(record, policy) == "urgent":
        return "Urgent"
    return {"ungradable": "No result", "error": "No result"}.get(
        record.status, wording.STATUS_WORDS[record.status]
    )


def reasons(record: Record) -> list[str]:
    """The record's reason, one sentence to an item."""
    return [sentence + "." for sentence in record.reason.split(". ")] if record.reason else []


def caveat(record: Record) -> str | None:
    """What a reader might wrongly take from this answer."""
    if record.label is None:
        return "Nothing has been ruled out."
    return wording.NOT_HEALTHY if record.label == "no_swelling" else None


def picture_caption(examination: Examination, predictor: Predictor) -> str:
    volume = predictor.spec.preprocessing.volume
    if volume and not volume.has_image_file:
        return "The fundus, from the volume"
    return "The photograph, with a box on the disc" if examination.record.disc else "The photograph"


def heat_caption(examination: Examination) -> str:
    is_empty = examination.heat is None or not examination.heat.any()
    return "The heat map is empty" if is_empty else "Brightest where the model looked"


def model_note(predictor: Predictor) -> str:
    return f"Model {predictor.model_id}. Answers below {100 * predictor.threshold:g}% confidence need review."
