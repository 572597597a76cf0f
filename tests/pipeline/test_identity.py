"""Patient, eye and date reach the record, and sources that disagree give no answer."""

from pathlib import Path

import pytest
from dicom_files import patient_photograph, to_bytes

from oculi.core.case import Case


@pytest.fixture(scope="module")
def dicom(retina, tmp_path_factory):
    path = tmp_path_factory.mktemp("identity") / "left.dcm"
    path.write_bytes(to_bytes(patient_photograph(retina)))
    return path


def whose(record):
    return record.patient, record.eye, record.date


def test_a_dicom_file_states_its_identity(predictor, dicom):
    assert whose(predictor.predict(dicom)) == ("MRN-4711", "OS", "2024-06-11")
    agreeing = predictor.predict(dicom, patient=" MRN-4711", eye="Left eye", date="2024/6/11")
    assert agreeing == predictor.predict(dicom)


@pytest.mark.parametrize(
    ("stated", "cause", "kept"),
    [
        ({"patient": "MRN-4712"}, "different patients", (None, None, None)),
        ({"eye": "OD"}, "right eye", ("MRN-4711", None, "2024-06-11")),
        ({"date": "2024-06-12"}, "different dates", ("MRN-4711", "OS", None)),
    ],
)
def test_a_manifest_that_contradicts_the_file_is_an_error(predictor, dicom, stated, cause, kept):
    [record] = predictor.predict_many([Case(image=dicom, row=2, **stated)])
    assert (record.status, record.triage, whose(record)) == ("error", "retake", kept)
    assert all(words in record.reason for words in ("manifest", "DICOM file", cause))
    assert "4711" not in record.reason


@pytest.mark.parametrize("typed", [{"eye": "OD (left)"}, {"eye": "?1"}, {"date": "01/02/2024"}])
def test_words_that_are_unclear_are_an_error_and_never_an_unknown(predictor, retina, typed):
    assert predictor.predict(retina, **typed).status == "error"


def test_an_unreadable_file_keeps_the_patient_who_needs_a_retake(predictor):
    [record] = predictor.predict_many([Case(image=Path("absent.jpg"), patient="7", eye="OD")])
    assert (record.triage, whose(record)) == ("retake", ("7", "OD", None))


def test_a_batch_gives_each_case_its_own_answer(predictor, retina, dicom):
    inputs = [b"", retina, retina[:, :, 1], dicom, retina[:, ::-1]]
    for together, item in zip(predictor.examine_batch(inputs), inputs, strict=True):
        alone = predictor.predict(item)
        assert (together.record.status, whose(together.record)) == (alone.status, whose(alone))
        assert together.record.disc == alone.disc
        assert together.record.confidence == pytest.approx(alone.confidence, abs=1e-4)


@pytest.mark.parametrize(
    ("second", "triage"),
    [
        ({"PatientName": "MULLER^ZOE"}, "routine"),
        ({"PatientName": "Okafor^Ada"}, "review"),
        ({"PatientBirthDate": "19550101"}, "review"),
    ],
)
def test_two_people_under_one_id_are_not_one_healthy_patient(
    predictor, retina, dicom, second, triage
):
    right = to_bytes(patient_photograph(retina, ImageLaterality="R", **second))
    [answer] = predictor.by_patient(predictor.predict_many([dicom, right]))
    assert answer.triage == triage
    assert ("different people" in answer.advice) == (triage == "review")
