"""What the page shows of a photograph or a visit. The browser decides no word and no rank."""

import io
from typing import Any

import cv2

from oculi.core.arrays import Pixels
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.core.record import Finding, Record
from oculi.core.visit import Visit
from oculi.io.photograph import Photograph, read_photograph
from oculi.models.policy import Policy
from oculi.pipeline.explanation import ScanEvidence
from oculi.pipeline.patients import answer_visit
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports import explanation, wording
from oculi.reports.overlay import draw_crop, draw_heat, draw_photograph, encode_jpeg, shown_scan
from oculi.reports.pages import data_url
from oculi.reports.table import CsvWriter
from oculi.web.forms import ReferredCaseForm
from oculi.web.volumes import join_uploads, read_shown_volume

LARGEST_PHOTOGRAPH = 800
CROP = 360
"""Both are sides, in pixels."""


def make_card(form: ReferredCaseForm, predictor: Predictor) -> dict[str, Any]:
    """Grade one case, and give the record with all that `card.js` draws."""
    examination = predictor.examine(form.request(predictor))
    record = examination.record
    policy = predictor.spec.policy
    photographs = _read_frames(examination, form)
    return {
        "record": record.to_dict(),
        "csv": csv_text(predictor, record).removeprefix(csv_text(predictor)),
        **_words(examination, policy),
        "frames": {frame: _frame(one, record) for frame, one in photographs.items()},
        "caption": _caption(examination, predictor),
        "crop": _crop(examination),
        "others": [_other_eye(other, photographs, policy) for other in record.other_discs],
        "scans": examination.scans and _graded_scans(examination.scans),
        "oct": _shown_scans(form, examination) if form.oct else None,
    }


def make_visit(records: list[Record], policy: Policy) -> dict[str, Any]:
    """The head of one patient's visit. Its `urgency` sorts among those of cards."""
    try:
        answer = answer_visit(Visit(tuple(records)), policy)
    except ValueError as error:
        raise OculiError(f"{error}.") from None
    deciding = [eye.records[0] for eye in answer.eyes.values()]
    return {
        "triage": answer.triage,
        "urgency": [answer.triage.rank(), *min(map(policy.urgency, deciding))],
        "advice": answer.advice,
        "eyes": [
            {
                "triage": record.triage,
                "words": f"{wording.EYE_WORDS[record.eye]}: {wording.headline(record, policy)}",
            }
            for record in deciding
        ],
    }


def csv_text(predictor: Predictor, *records: Record) -> str:
    """The heading and rows that `oculi predict --format csv` would print."""
    file = io.StringIO()
    rows = CsvWriter(file, predictor.spec.classes)
    for record in records:
        rows.write(record)
    return file.getvalue()


def picture_url(pixels: Pixels) -> str:
    return data_url(encode_jpeg(pixels))


def _words(examination: Examination, policy: Policy) -> dict[str, Any]:
    record = examination.record
    eye = record.eye and wording.EYE_WORDS[record.eye]
    name = examination.identity.name
    stated = [record.patient or "No patient assigned", eye, record.date]
    return {
        "triage": record.triage,
        "urgency": [record.triage.rank(), *policy.urgency(record)],
        "headline": wording.headline(record, policy),
        "advice": record.advice,
        "reasons": explanation.reasons(record),
        "caveat": explanation.caveat(record, policy),
        "eye": eye,
        "person": {"name": name and name.replace("=", " / "), "born": examination.identity.born},
        "identity": " · ".join(filter(None, [name, *stated])),
        "bars": [
            {
                "label": policy.label_words(label),
                "percent": wording.percent(chance),
                "chosen": label == record.label,
            }
            for label, chance in (record.probabilities or {}).items()
        ],
    }


def _read_frames(examination: Examination, form: ReferredCaseForm) -> dict[int, Photograph]:
    """The pictures that show the file's eyes. An examination keeps only the most urgent eye's."""
    if examination.photograph is None:
        return {}
    photographs = {examination.record.frame: examination.photograph}
    for other in examination.record.other_discs:
        if form.image and other.frame not in photographs:
            photographs[other.frame] = read_photograph(
                form.image.content, short_side=LARGEST_PHOTOGRAPH, frame=other.frame
            )
    return photographs


def _frame(photograph: Photograph, record: Record) -> dict[str, Any]:
    """Without the record's own box, which the page draws so that it can be moved."""
    side = min(max(photograph.pixels.shape), LARGEST_PHOTOGRAPH)
    pixels = draw_photograph(photograph, None, width=side, height=side, others=record.other_discs)
    return {"picture": picture_url(pixels), "width": photograph.width, "height": photograph.height}


def _caption(examination: Examination, predictor: Predictor) -> str:
    caption = explanation.picture_caption(examination, predictor)
    if examination.record.disc_source == "user":
        caption = "The photograph, with the box that you placed"
    photograph = examination.photograph
    if photograph and photograph.frames > 1:
        caption += f" (picture {photograph.frame + 1} of {photograph.frames} in the file)"
    return caption


def _crop(examination: Examination) -> dict[str, Any] | None:
    if examination.photograph is None or examination.region is None or examination.heat is None:
        return None
    crop = draw_crop(examination.photograph, examination.region, CROP)
    return {
        "picture": picture_url(crop),
        "heat": picture_url(draw_heat(crop, examination.heat)),
        "caption": explanation.heat_caption(examination),
    }


def _other_eye(
    other: Finding, photographs: dict[int, Photograph], policy: Policy
) -> dict[str, Any]:
    picture = None
    if other.disc and other.frame in photographs:
        region = Square.around(other.disc, diameters=2.5)
        picture = picture_url(draw_crop(photographs[other.frame], region, CROP // 2))
    finding = f"Another eye in this file: {wording.headline(other, policy)}."
    return {
        "triage": other.triage,
        "words": " ".join([finding, *explanation.reasons(other)]),
        "picture": picture,
        "disc": other.disc and vars(other.disc),
        "frame": other.frame,
    }


def _graded_scans(evidence: ScanEvidence) -> dict[str, Any]:
    scans = []
    for number, importance, grey in zip(
        evidence.numbers, evidence.importance, evidence.pictures, strict=True
    ):
        picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        scans.append(
            {
                "number": number,
                "importance": importance,
                "picture": picture_url(picture),
                "heat": picture_url(draw_heat(picture, evidence.heat)),
            }
        )
    return {"scans": scans, "shown": shown_scan(evidence)}


def _shown_scans(form: ReferredCaseForm, examination: Examination) -> list[dict[str, Any]]:
    volume = read_shown_volume(join_uploads(form.oct), examination.identity)
    return [
        {"number": number, "picture": picture_url(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))}
        for number, grey in zip(volume.numbers, volume.scans, strict=True)
    ]
