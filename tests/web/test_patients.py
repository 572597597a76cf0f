"""Both eyes in one request: the patient's answer, and one referral."""

import io
import tempfile

import pytest
from dicom_files import patient_photograph, to_bytes
from pdf_files import all_text, poppler
from PIL import Image
from volume_files import make_e2e, make_tomogram, make_volume


def post(server, route, files, **fields):
    return server.client.post(f"/v1/{route}", files=files, data=fields)


def test_the_worse_eye_decides_as_in_the_library(server, predictor, jpeg, swollen):
    files = {"right.image": ("a.jpg", jpeg), "left.image": ("b.jpg", swollen)}
    answer = post(server, "patients", files, patient="007", date="2027-01-04").json()
    records = [
        predictor.predict(content, name=name, patient="007", eye=eye, date="2027-01-04")
        for eye, (name, content) in zip(("OD", "OS"), files.values(), strict=True)
    ]
    assert answer["records"] == [record.to_dict() for record in records]
    assert answer["patients"] == [one.to_dict() for one in predictor.by_patient(records)]
    assert [one["triage"] for one in answer["patients"]] == ["urgent"]


def test_a_pattern_groups_files_into_patients(server, jpeg, swollen):
    named = [("1_OD.jpg", jpeg), ("2_OS.jpg", swollen), ("1_OS.jpg", jpeg), ("x.jpg", jpeg)]
    files = {f"{number}.image": file for number, file in enumerate(named)}
    answer = post(server, "patients", files, names="{patient}_{eye}").json()
    assert [(one["patient"], one["triage"]) for one in answer["patients"]] == [
        ("2", "urgent"),
        (None, "retake"),
        ("1", "routine"),
    ]
    assert "does not fit the pattern" in answer["records"][-1]["reason"]


@pytest.mark.parametrize(
    ("route", "keys", "fields", "cause"),
    [
        ("patients", ["image"], {}, "right.image"),
        ("patients", ["left.image"], {"left.eye": "OD"}, "eye of left.image was given twice"),
        ("patients", ["left.image"], {"right.patient": "7"}, "Field right: send a photograph"),
        ("patients", ["left.photo"], {}, "no field left.photo"),
        ("referral", ["left.image", "image"], {}, "give image a prefix"),
        ("referral", ["1.image"], {"1.patient": "7", "patient_id": "8"}, "different patients"),
        ("referral", ["image"], {"notes": "x" * 20_001}, "Field notes"),
    ],
)
def test_a_wrong_call_is_told_its_field(server, route, keys, fields, cause):
    response = post(server, route, dict.fromkeys(keys, ("a.jpg", b"x")), **fields)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_one_referral_holds_both_eyes_and_all_of_the_notes(server, predictor, jpeg, swollen):
    notes = "\r\n".join(f"Line {number}: pressure ≥ 25 → rising ↑" for number in range(30))
    files = {"right.image": ("a.jpg", jpeg), "left.image": ("b.jpg", swollen)}
    typed = {"patient": "Zoë Müller", "patient_id": "007", "referrer": "Dr Okafor"}
    text = all_text(post(server, "referral", files, notes=notes, **typed).content)
    for words in (*typed.values(), "a.jpg", "b.jpg", predictor.spec.policy.advice.urgent):
        assert words in text
    assert all(line in text for line in notes.splitlines())


def test_two_patients_never_share_a_referral(server, retina):
    other = {"PatientID": "MRN-9", "PatientName": "Meier^Hans", "ImageLaterality": "R"}
    files = {
        "left.image": ("a", to_bytes(patient_photograph(retina))),
        "right.image": ("b", to_bytes(patient_photograph(retina, **other))),
    }
    response = post(server, "referral", files)
    assert response.status_code == 400
    assert "different patients" in response.json()["detail"]


def scan_files(volume):
    for number, scan in enumerate(volume, start=1):
        file = io.BytesIO()
        Image.fromarray(scan).save(file, "PNG")
        yield "left.oct", (f"cube/{number}.png", file.getvalue())


def test_a_chosen_b_scan_is_printed_as_not_graded(server, jpeg):
    photograph = [("left.image", ("a.jpg", jpeg))]
    plain = post(server, "referral", photograph).content
    folder = photograph + list(scan_files(make_volume(12)))
    pdf = post(server, "referral", folder, **{"left.scan": "11"}).content
    assert "cube, B-scan 11" in all_text(pdf)
    assert "not graded" in all_text(pdf).lower()
    pictures = [len(poppler("pdfimages", one, "-list").splitlines()) for one in (plain, pdf)]
    assert pictures[1] == pictures[0] + 1
    refusal = post(server, "referral", folder, **{"left.scan": "13"})
    assert "its B-scans are 1 to 12" in refusal.json()["detail"]


def test_an_e2e_file_is_read_without_the_disk(server, jpeg, monkeypatch, tmp_path):
    codes = make_volume(4).astype("uint16") + 50_000
    export = make_e2e([(1, b"R", codes[:2]), (1, b"L", codes)], make_volume()[0])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    files = {"image": jpeg, "oct": ("a.e2e", export)}
    card = server.client.post("/page/card", files=files, data={"eye": "OS"}).json()
    assert len(card["oct"]) == 4


def test_an_uploaded_cirrus_cube_keeps_the_eye_in_its_name(server, jpeg):
    cube = ("P7_Optic Disc Cube 8x2_1-31-2020_9-30-5_OD_sn1_cube_z.img", bytes(8 * 2 * 1024))
    response = post(server, "referral", {"left.image": jpeg, "left.oct": cube})
    assert "the OCT volume the right eye" in response.json()["detail"]


@pytest.mark.parametrize(
    ("tags", "conflict"),
    [({"ImageLaterality": "R"}, "the right eye"), ({"PatientID": "8"}, "different patients")],
)
def test_an_oct_of_another_eye_or_patient_is_refused(server, jpeg, tags, conflict):
    files = {"left.image": jpeg, "left.oct": to_bytes(make_tomogram(make_volume(), **tags))}
    response = post(server, "referral", files, patient_id="7")
    assert response.status_code == 400
    assert conflict in response.json()["detail"]
