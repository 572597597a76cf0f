"""From a referral's form to its PDF, or to a refusal if anything in it contradicts a file."""

from dataclasses import replace

from oculi.core.errors import OculiError, UnreadableError
from oculi.core.identity import Identity, settle
from oculi.io.volumes import Volume
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports.referral import (
    AttachedScan,
    Letter,
    image_referral,
    visit_referral,
    with_print_pixels,
)
from oculi.web.forms import ReferralForm, ReferredCaseForm
from oculi.web.volumes import join_uploads, read_shown_volume


def make_referral(form: ReferralForm, predictor: Predictor) -> bytes:
    """The PDF. A file that is merely unreadable gets one, which says that nothing is ruled out."""
    examinations = []
    scans = []
    people = {"the referral": Identity.parse(reference=form.patient_id)}
    try:
        for case in form.cases.values():
            examination = _examine(case, form, predictor)
            examinations.append(examination)
            if case.oct:
                upload = join_uploads(case.oct)
                volume = read_shown_volume(upload, examination.identity)
                eye = examination.identity.eye or volume.identity.eye
                scans.append(_choose_scan(volume, upload.name, case.scan, eye))
                source = f"the OCT volume of {examination.record.input}"
                people[source] = replace(volume.identity, eye=None, date=None)
        for examination in examinations:
            source = f"the photograph {examination.record.input}"
            people[source] = replace(examination.identity, eye=None)
        settle(people)
        letter = Letter(referrer=form.referrer, history=form.history, notes=form.notes, scans=scans)
        if form.is_of_visit:
            return visit_referral(examinations, predictor, letter)
        return image_referral(examinations[0], predictor, letter)
    except UnreadableError as error:
        raise OculiError(f"No referral was made. {error}.") from None


def _examine(case: ReferredCaseForm, form: ReferralForm, predictor: Predictor) -> Examination:
    request = case.request(predictor, patient_name=form.patient, reference=form.patient_id)
    examination = predictor.examine(request)
    if request.refusal or examination.is_disputed:
        raise UnreadableError(f"{request.name}: {examination.record.reason}")
    return with_print_pixels(examination, case.image.content) if case.image else examination


def _choose_scan(volume: Volume, name: str, number: int | None, eye: str | None) -> AttachedScan:
    if number is None:
        number = volume.numbers[len(volume.numbers) // 2]
    if number not in volume.numbers:
        span = f"{volume.numbers[0]} to {volume.numbers[-1]}"
        raise UnreadableError(f"{name} has no B-scan {number}: its B-scans are {span}")
    day = f", taken on {volume.identity.date}" if volume.identity.date else ""
    return AttachedScan(
        pixels=volume.scans[volume.numbers.index(number)],
        caption=f"{name}, B-scan {number} ({volume.count} in all){day}",
        eye=eye,
    )
