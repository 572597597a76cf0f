"""The referral: a PDF that says who, what was found and what to do, for a visit or one image.

This module decides the words and draws the pictures. `templates/referral.typ` lays them out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest
from typing import Any

import cv2

from oculi.core.arrays import Pixels
from oculi.core.errors import OculiError
from oculi.core.identity import SIDES, Identity, settle
from oculi.core.parallel import batched
from oculi.core.record import DISCLAIMER, Record
from oculi.core.triage import Triage
from oculi.core.visit import Visit
from oculi.io.photograph import Source, read_again
from oculi.models.policy import Policy
from oculi.pipeline.patients import answer_visit
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports import explanation
from oculi.reports.overlay import draw_crop, draw_heat, draw_photograph, draw_scans, shown_scan
from oculi.reports.typesetting import lines, picture, printable, typeset
from oculi.reports.wording import EYE_WORDS, TONES, headline, percent

MOST_LETTERS = 20_000
"""In any one field, which is about five pages."""
PICTURE_SIDE = 1000
CROP_SIDE = 360
SYMPTOMS_OVERRIDE = "Any symptoms override this answer."
ONE_IMAGE = "This report is of one image. It says nothing of an eye that the image does not show."

Data = dict[str, Any]
"""A part of the template's input."""


@dataclass(frozen=True, kw_only=True)
class AttachedScan:
    """An OCT B-scan that the referrer chose to show. It is marked as not graded."""

    pixels: Pixels
    """uint8: grey, of (depth, width), or RGB."""
    caption: str
    """Such as the volume's name and the B-scan's number."""
    eye: str | None = None


@dataclass(frozen=True, kw_only=True)
class Letter:
    """What the referrer adds to a referral. Text is printed whole, with its line breaks.

    >>> Letter(referrer="Dr Okafor", history="Headache for ≥ 3 weeks").notes
    ''
    """

    referrer: str = ""
    history: str = ""
    notes: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    """Further lines for the head of the page, by their labels."""
    scans: Sequence[AttachedScan] = ()

    def __post_init__(self) -> None:
        texts = {"Referrer": self.referrer, "History": self.history, "Notes": self.notes}
        for label, text in [*texts.items(), *self.details.items()]:
            if len(text) > MOST_LETTERS:
                raise OculiError(f"{label} has more than {MOST_LETTERS:,} characters: shorten it.")


_BLANK = Letter()


def visit_referral(
    examinations: Sequence[Examination], predictor: Predictor, letter: Letter = _BLANK
) -> bytes:
    """One PDF for a patient's pictures of one day, with the answer for both eyes together.

    The pictures need no patient id. If they state different patients or dates, this raises
    ConflictError.

    >>> import oculi
    >>> from oculi.example import PHOTOGRAPH
    >>> predictor = oculi.load()
    >>> visit_referral([predictor.examine(PHOTOGRAPH)], predictor, Letter(notes="6/6"))[:5]
    b'%PDF-'
    """
    policy = predictor.spec.policy
    identity = _patient_of(examinations)
    ranked = sorted(examinations, key=lambda examination: policy.urgency(examination.record))
    cards: dict[str | None, list[Data]] = {eye: [] for eye in (*SIDES, None)}
    for examination in ranked:
        cards[examination.record.eye].append(_card(examination, predictor))
    pairs = zip_longest(cards["OD"], cards["OS"])  # the right eye on the left, as one faces it
    rows: list[Sequence[Data | None]] = [*pairs, *batched(cards[None], 2)]
    if len(ranked) == 1:
        rows = [cards[ranked[0].record.eye]]

    # That the pictures are one patient's is the caller's word, even if they have no id.
    records = [replace(one.record, patient="one patient", date=None) for one in ranked]
    visit = answer_visit(Visit(tuple(records)), policy)
    findings = [_finding(eye.records[0], policy) for eye in visit.eyes.values()]
    answer = _answer(visit.triage, findings, visit.advice, remarks=[])
    return _typeset("Referral", identity, answer, rows, predictor, letter)


def image_referral(
    examination: Examination, predictor: Predictor, letter: Letter = _BLANK
) -> bytes:
    """A PDF with the answer for one image, whatever its status.

    >>> import oculi
    >>> predictor = oculi.load()
    >>> image_referral(predictor.examine(b"not a picture"), predictor)[:5]
    b'%PDF-'
    """
    record = examination.record
    identity = _patient_of([examination])
    findings = [_finding(record, predictor.spec.policy)]
    answer = _answer(record.triage, findings, record.advice, remarks=[ONE_IMAGE])
    rows = [[_card(examination, predictor)]]
    return _typeset("Oculi report", identity, answer, rows, predictor, letter)


def with_print_pixels(examination: Examination, source: Source) -> Examination:
    """Decode a large photograph again, since paper needs more pixels than a model does.

    examination = with_print_pixels(predictor.examine("left.jpg"), "left.jpg")
    """
    small = examination.photograph
    if small is None or small.scale == 1:
        return examination
    return replace(examination, photograph=read_again(source, small, short_side=PICTURE_SIDE))


def _patient_of(examinations: Sequence[Examination]) -> Identity:
    sources = {
        f"picture {number} ({one.record.input})": replace(
            one.identity, patient=one.record.patient, date=one.record.date, eye=None
        )
        for number, one in enumerate(examinations, start=1)
    }
    return settle(sources)


def _typeset(
    title: str,
    identity: Identity,
    answer: Data,
    rows: Sequence[Sequence[Data | None]],
    predictor: Predictor,
    letter: Letter,
) -> bytes:
    name = (identity.name or "")[:MOST_LETTERS]  # only a damaged file has a longer one
    if not name.isascii():  # its spellings in several scripts get a line each
        name = name.replace("=", "\n")
    patient_id = (identity.patient or identity.reference or "")[:MOST_LETTERS]
    details = [
        ("Patient", name or ("" if patient_id else "Not stated")),
        ("Patient ID", patient_id),
        ("Born", identity.born or ""),
        ("Date", identity.date or ""),
        ("Referrer", letter.referrer),
        *letter.details.items(),
    ]
    sections = [("History", letter.history), ("Notes", letter.notes)]
    data = {
        "title": title,
        "made": datetime.now().astimezone().strftime("Made %Y-%m-%d %H:%M %z"),
        "disclaimer": f"{DISCLAIMER} A clinician must confirm this result.",
        "page_head": [printable(part[:60]) for part in (name, patient_id) if part],
        "details": _labelled(details),
        "answer": answer,
        "sections": _labelled(sections),
        "rows": rows,
        "attached_scans": [_attached_scan(scan) for scan in letter.scans],
        "model_id": printable(predictor.model_id),
        "limits": printable(_limits(predictor)),
    }
    return typeset("referral.typ", data)


def _labelled(texts: list[tuple[str, str]]) -> list[Data]:
    return [
        {"label": printable(label), "lines": lines(text)} for label, text in texts if text.strip()
    ]


def _finding(record: Record, policy: Policy) -> str:
    eyes = len(record.other_discs) + 1
    subject = f"The most urgent of {eyes} eyes in one file" if eyes > 1 else EYE_WORDS[record.eye]
    return f"{subject}: {headline(record, policy)}"


def _answer(triage: Triage, findings: list[str], advice: str, *, remarks: list[str]) -> Data:
    if triage == Triage.ROUTINE and "symptom" not in advice.casefold():  # a site reworded it
        advice = f"{advice} {SYMPTOMS_OVERRIDE}"
    return {
        "tone": vars(TONES[triage]),
        "findings": [printable(finding) for finding in findings],
        "advice": lines(advice),
        "remarks": remarks,
    }


def _card(examination: Examination, predictor: Predictor) -> Data:
    """One input's answer, pictures and files."""
    record = examination.record
    policy = predictor.spec.policy
    remarks = [
        *explanation.reasons(record),
        explanation.other_eyes(record, policy),
        "The disc's box was placed by the user." if record.disc_source == "user" else None,
        explanation.caveat(record, policy),
    ]
    bars = [
        {
            "label": printable(policy.label_words(label)),
            "chance": chance,
            "percent": percent(chance),
            "is_chosen": label == record.label,
        }
        for label, chance in (record.probabilities or {}).items()
    ]
    files = [("File", record.input)]
    if record.volume not in (None, record.input):
        files.append(("Volume", str(record.volume)))
    return {
        "eye": EYE_WORDS[record.eye],
        "tone": vars(TONES[record.triage]),
        "verdict": printable(explanation.verdict(record, policy)),
        "remarks": [printable(remark) for remark in remarks if remark],
        "bars": bars,
        "files": [printable(f"{label}: {name}") for label, name in files],
        "photograph": _photograph(examination, predictor),
        "crops": _crops(examination),
        "scans": _graded_scans(examination),
    }


def _photograph(examination: Examination, predictor: Predictor) -> Data | None:
    photograph = examination.photograph
    if photograph is None:
        return None
    record = examination.record
    side = min(max(photograph.pixels.shape), PICTURE_SIDE)
    drawn = draw_photograph(
        photograph, record.disc, width=side, height=side, others=record.other_discs
    )
    return _figure(drawn, explanation.picture_caption(examination, predictor))


def _crops(examination: Examination) -> list[Data]:
    if examination.photograph is None or examination.region is None or examination.heat is None:
        return []
    crop = draw_crop(examination.photograph, examination.region, CROP_SIDE)
    return [
        _figure(crop, "What the model saw"),
        _figure(draw_heat(crop, examination.heat), explanation.heat_caption(examination)),
    ]


def _graded_scans(examination: Examination) -> Data | None:
    scans = examination.scans
    if scans is None:
        return None
    number = scans.numbers[shown_scan(scans)]
    return _figure(draw_scans(scans, 900), f"B-scan {number} of the volume, as the model saw it")


def _attached_scan(scan: AttachedScan) -> Data:
    is_grey = scan.pixels.ndim == 2
    pixels = cv2.cvtColor(scan.pixels, cv2.COLOR_GRAY2RGB) if is_grey else scan.pixels
    return _figure(pixels, scan.caption) | {"eye": EYE_WORDS[scan.eye]}


def _figure(pixels: Pixels, caption: str) -> Data:
    return picture(pixels) | {"caption": printable(caption)}


def _limits(predictor: Predictor) -> str:
    spec = predictor.spec
    classes = ", ".join(map(spec.policy.label_words, spec.classes))
    cases = sum(credit.cases for credit in spec.data)
    sentences = [
        explanation.model_note(predictor),
        spec.summary,
        f"Its only answers are: {classes}.",
        f"It learnt from {cases:,} cases." if cases else "",
        "It can miss disease and raise false alarms, more so on cameras and patients unlike those "
        "that it learnt from. Its percentages are not this patient's risk.",
    ]
    return " ".join(filter(None, sentences))
