"""`--pdf`: a referral for each patient and date in a results folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.pipeline.patients import PatientAnswer
from oculi.pipeline.predictor import Examination, Predictor
from oculi.runs.journal import Answer
from oculi.runs.output_folder import safe_stem

REFERRALS = "referrals"
MOST_OF_AN_EYE = 4


def referral_name(patient: PatientAnswer, answers: Sequence[Answer]) -> str:
    """Relative to the results folder. It changes whenever the referral would."""
    parts = sorted(ascii((answer.key, answer.record.reason)) for answer in answers)
    digest = hashlib.sha256("".join(parts).encode()).hexdigest()
    who = safe_stem(patient.patient or Path(patient.records[0].input).name)
    return f"{REFERRALS}/{'-'.join(filter(None, [who, patient.date, digest[:12]]))}.pdf"


def make_referral(patient: PatientAnswer, predictor: Predictor) -> bytes:
    """The photographs are read again, since a run keeps no pixels.

    Raise OculiError if one has changed, or if their files name different people under one id.
    """
    from oculi.reports.referral import Letter, image_referral, visit_referral  # an extra

    shown = [record for eye in patient.eyes.values() for record in eye.records[:MOST_OF_AN_EYE]]
    examinations = [_examine_again(record, predictor) for record in shown]
    if patient.patient is None:
        return image_referral(examinations[0], predictor)
    more = len(patient.records) - len(shown)
    details = {"Not shown": f"{more} more, none of which changes the answer"} if more else {}
    return visit_referral(examinations, predictor, Letter(details=details))


def _examine_again(record: Record, predictor: Predictor) -> Examination:
    from oculi.reports.referral import with_print_pixels

    if record.status == "error":
        return Examination(record, identity=record.identity)
    case = Case(
        image=None if record.input == record.volume else Path(record.input),
        volume=Path(record.volume) if record.volume else None,
        patient=record.patient,
        eye=record.eye,
        date=record.date,
    )
    examination = predictor.examine(case)
    now = examination.record
    if (now.triage, now.label, now.identity) != (record.triage, record.label, record.identity):
        raise OculiError(f"{record.input} changed during the run")
    if case.image is None or predictor.takes_volume:
        return examination
    return with_print_pixels(examination, case.image)
