"""What is typed into a request never ends up over another patient's or eye's picture."""

import numpy as np
import pytest
from dicom_files import patient_photograph, to_bytes
from pdf_files import page_text


@pytest.fixture(scope="module")
def dicom(retina):
    """Zoë Müller, MRN-4711, born on 1980-02-29: her left eye on 2024-06-11."""
    return {"image": ("IM1", to_bytes(patient_photograph(retina)))}


@pytest.mark.parametrize(
    ("typed", "conflict"),
    [
        ({"patient": "Hans Meier"}, "the names differ"),
        ({"patient": "Zoë Müller", "patient_id": "MRN-9"}, "the id or date of birth differs"),
        ({"patient_id": "3 May 1971"}, "the id or date of birth differs"),
        ({"eye": "Right"}, "the right eye, but the DICOM file the left eye"),
        ({"date": "2027-01-04"}, "different dates"),
        ({"eye": "sideways"}, "The eye is not OD, OS, right or left"),
    ],
)
def test_a_referral_that_contradicts_its_dicom_file_is_refused(server, dicom, typed, conflict):
    response = server.client.post("/v1/referral", files=dicom, data=typed)
    assert response.status_code == 400
    assert conflict in response.json()["detail"]


@pytest.mark.parametrize(
    "typed",
    [{}, {"patient": "zoe muller", "patient_id": "29/02/1980", "eye": "Left"}],
)
def test_a_referral_names_the_patient_of_its_dicom_file(server, dicom, typed):
    text = page_text(server.client.post("/v1/referral", files=dicom, data=typed).content)
    for expected in ("Müller, Zoë", "MRN-4711", "1980-02-29", "2024-06-11"):
        assert expected in text


def test_a_referral_of_a_plain_photograph_prints_what_was_typed(server, jpeg):
    typed = {"patient": "Hans Meier", "patient_id": "3 May 1971", "eye": "Right"}
    pdf = server.client.post("/v1/referral", files={"image": jpeg}, data=typed).content
    assert "Hans Meier" in page_text(pdf)
    assert "3 May 1971" in page_text(pdf)


@pytest.mark.parametrize("typed", [{"patient": "MRN-9"}, {"eye": "OD"}, {"date": "2027-01-04"}])
def test_a_prediction_that_contradicts_its_dicom_file_is_an_error(server, dicom, typed):
    response = server.client.post("/v1/predict", files=dicom, data=typed)
    assert response.status_code == 422
    assert response.json()["triage"] == "retake"
    assert "What was entered" in response.json()["reason"]


def test_the_record_says_whose_eye_it_is_and_what_to_do(server, predictor, dicom, jpeg):
    record = server.client.post("/v1/predict", files=dicom).json()
    assert [record[key] for key in ("patient", "eye", "date")] == ["MRN-4711", "OS", "2024-06-11"]
    typed = {"patient": "007", "eye": "right", "date": "2027/1/4"}
    record = server.client.post("/v1/predict", files={"image": jpeg}, data=typed).json()
    assert [record[key] for key in ("patient", "eye", "date")] == ["007", "OD", "2027-01-04"]
    assert record["advice"] == getattr(predictor.spec.policy.advice, record["triage"])


def test_both_eyes_of_one_picture_are_answered(server, retina, encode):
    both = encode(np.hstack([retina, retina[:, ::-1]]))
    record = server.client.post("/v1/predict", files={"image": both}).json()
    [other] = record["other_discs"]
    assert (record["disc"]["cx"] < 705) != (other["disc"]["cx"] < 705)
