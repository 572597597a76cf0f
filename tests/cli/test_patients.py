"""`--per patient`, `--names`, `patients.csv` and `--pdf`."""

import csv
import io
import json
import random
from pathlib import Path

import pytest
from dicom_files import patient_photograph, to_bytes
from pdf_files import all_text
from PIL import Image

from oculi import OculiError
from oculi.datasets.manifest import read_manifest

NAMES = ("--names", "{patient}_{eye}*")


@pytest.fixture
def clinic(tmp_path, retina):
    """007 has both eyes and a failed shot, 008 has one eye, and 009 has two failed shots."""
    (tmp_path / "photos").mkdir()
    for name in ("007_OD", "007_OS", "008_OD"):
        Image.fromarray(retina).save(tmp_path / f"photos/{name}.jpg", quality=92)
    for name in ("007_OS (2)", "009_OD", "009_OS"):
        Image.new("RGB", (99, 99)).save(tmp_path / f"photos/{name}.jpg")


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def patients():
    return table(Path("out/patients.csv").read_text(encoding="utf-8"))


def referrals():
    return {path: path.stat().st_mtime_ns for path in Path("out/referrals").glob("*.pdf")}


def test_every_format_gives_the_same_patients_in_the_same_order(oculi, clinic):
    call = ("predict", "photos", *NAMES, "--per", "patient", "--out", "out")
    answers = [json.loads(line) for line in oculi(*call, "--format", "jsonl").splitlines()]
    expected = [("009", "retake"), ("008", "retake"), ("007", "routine")]
    assert [(answer["patient"], answer["triage"]) for answer in answers] == expected
    assert "left eye" in answers[1]["advice"]

    rows = table(oculi(*call, "--format", "csv"))
    assert [(row["patient"], row["triage"]) for row in rows] == expected
    assert rows[2]["os_inputs"].split(" | ") == answers[2]["eyes"]["OS"]["inputs"]
    assert patients() == [row | {"referral": ""} for row in rows]

    lines = [line.split() for line in oculi(*call).splitlines() if not line.startswith(" ")]
    assert [(patient, triage) for triage, _, patient in lines[1:]] == expected


def test_a_referral_is_made_once_and_goes_when_its_photographs_change(oculi, clinic):
    call = ("predict", ".", *NAMES, "--out", "out")
    oculi(*call, "--pdf")
    texts = {
        row["patient"]: all_text(Path("out", row["referral"]).read_bytes()) for row in patients()
    }
    assert all(name in texts["007"] for name in ("007_OD.jpg", "007_OS.jpg", "ROUTINE"))
    assert "008" not in texts["007"]
    assert "left eye" in texts["008"].lower()
    first = referrals()
    assert len(first) == 3
    oculi(*call, "--pdf")
    assert referrals() == first

    Path("photos/008_OD.jpg").rename("photos/010_OD.jpg")
    oculi(*call)
    assert referrals() == {path: time for path, time in first.items() if "008" not in path.name}


def test_two_people_under_one_id_get_no_referral(oculi, retina):
    for eye, name in (("R", "Müller^Zoë"), ("L", "Okafor^Ada")):
        source = patient_photograph(retina, PatientName=name, ImageLaterality=eye)
        Path(f"{eye}.dcm").write_bytes(to_bytes(source))
    oculi("predict", "R.dcm", "L.dcm", "--out", "out", "--pdf", status=1)
    assert not referrals()


def test_a_users_own_list_of_patients_is_not_replaced(oculi, clinic):
    Path("patients.csv").write_text("image\nphotos/007_OD.jpg\n")
    with pytest.raises(OculiError, match=r"patients\.csv exists"):
        oculi("predict", "patients.csv", "--out", ".")
    assert Path("patients.csv").read_text() == "image\nphotos/007_OD.jpg\n"


def test_real_patients_get_one_answer_each_in_any_row_order(real_data, predictor):
    cases = [
        case for case in read_manifest(real_data / "odir/manifest.csv") if case.split == "test"
    ]
    records = list(predictor.predict_many(cases))
    answers = [answer.to_dict() for answer in predictor.by_patient(records)]
    assert len({answer["patient"] for answer in answers}) == len(answers) == 200
    random.Random(0).shuffle(records)
    assert [answer.to_dict() for answer in predictor.by_patient(records)] == answers
