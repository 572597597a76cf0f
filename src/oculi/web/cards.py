"""What the page shows of one result. Every word and rank is decided here, not in the browser."""

import io
from typing import Any

import cv2

from oculi.core.arrays import Pixels
from oculi.core.record import Record
from oculi.pipeline.explanation import ScanEvidence
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports import explanation, wording
from oculi.reports.overlay import draw_crop, draw_heat, draw_photograph, encode_jpeg
from oculi.reports.pages import data_url
from oculi.reports.table import CsvWriter
from oculi.web.forms import takes_box

LARGEST_PHOTOGRAPH, CROP = 800, 360


def make_card(examination: Examination, predictor: Predictor) -> dict[str, Any]:
    record, policy = examination.record, predictor.spec.policy
    return {
        "record": record.to_dict(),
        "tone": record.triage.value,
        "badge": wording.TONES[record.triage].word,
        "headline": wording.headline(record, policy),
        "identity": " · ".join(filter(None, (record.patient, _eye(record), record.date))),
        "advice": record.advice,
        "others": explanation.other_eyes(record, policy),
        "reasons": explanation.reasons(record),
        "caveat": explanation.caveat(record, policy),
        "urgency": policy.urgency(record),
        "bars": [
            {
                "label": policy.label_words(label),
                "percent": wording.percent(chance),
                "chosen": label == record.label,
            }
            for label, chance in (record.probabilities or {}).items()
        ],
        "csv": csv_text(predictor, record).removeprefix(csv_text(predictor)),
        "photograph": _photograph(examination, predictor),
        "crop": _crop(examination),
        "scans": examination.scans and _scans(examination.scans),
        "takes_volume": predictor.takes_volume,
    }


def csv_text(predictor: Predictor, *records: Record) -> str:
    file = io.StringIO()
    rows = CsvWriter(file, predictor.spec.classes)
    for record in records:
        rows.write(record)
    return file.getvalue()


def _eye(record: Record) -> str | None:
    return record.eye and wording.EYE_WORDS[record.eye]


def _photograph(examination: Examination, predictor: Predictor) -> dict[str, Any] | None:
    """Without the box, which the page draws so that it can be moved."""
    photograph = examination.photograph
    if photograph is None:
        return None
    side = min(max(photograph.pixels.shape), LARGEST_PHOTOGRAPH)
    return {
        "picture": _url(
            draw_photograph(
                photograph, None, width=side, height=side, others=examination.record.other_discs
            )
        ),
        "width": photograph.width,
        "height": photograph.height,
        "takes_box": takes_box(predictor),
        "caption": explanation.picture_caption(examination, predictor),
    }


def _crop(examination: Examination) -> dict[str, Any] | None:
    if examination.photograph is None or examination.region is None or examination.heat is None:
        return None
    crop = draw_crop(examination.photograph, examination.region, CROP)
    heat = draw_heat(crop, examination.heat)
    return {
        "picture": _url(crop),
        "heat": _url(heat),
        "caption": explanation.heat_caption(examination),
    }


def _scans(scans: ScanEvidence) -> list[dict[str, Any]]:
    pictures = [cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) for picture in scans.pictures]
    return [
        {
            "number": number,
            "importance": importance,
            "picture": _url(picture),
            "heat": _url(draw_heat(picture, scans.heat)),
        }
        for number, importance, picture in zip(
            scans.numbers, scans.importance, pictures, strict=True
        )
    ]


def _url(pixels: Pixels) -> str:
    return data_url(encode_jpeg(pixels))
