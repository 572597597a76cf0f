"""Whose picture an evaluated case is, where its sheet and its DICOM file both say."""

from dataclasses import replace

import pytest
from dicom_files import make_dicom, to_bytes

from oculi.core.case import Case
from oculi.evaluation.answers import answer_cases


@pytest.fixture(scope="module")
def rows(tmp_path_factory, retina):
    """Right eyes of the hospital's patients H1 to H3, in rows that name no patient."""
    folder = tmp_path_factory.mktemp("dicom")
    for number in (1, 2, 3):
        dataset = make_dicom(retina, PatientID=f"H{number}", ImageLaterality="R")
        (folder / f"{number}.dcm").write_bytes(to_bytes(dataset))
    return [Case(folder / f"{number}.dcm", label="edema", row=number) for number in (1, 2, 3)]


def named(rows, *patients):
    return [replace(row, patient=patient) for row, patient in zip(rows, patients, strict=False)]


def patients_of(answers):
    return [record.patient if record.label else "refused" for record in answers.records]


@pytest.mark.parametrize(
    ("in_sheet", "expected", "coded"),
    [
        (("inferred-1", None, "H3"), ["H1", "H2", "H3"], 0),
        (("S1", "S2", "S3"), ["S1", "S2", "S3"], 3),
        (("H1", "H7", "H3"), ["H1", "refused", "H3"], 0),
        (("H2", "H1", "S3"), ["refused", "refused", "refused"], 0),
        (("H7",), ["refused"], 0),
    ],
    ids=["made up", "study codes", "one mistyped", "swapped", "a lone stranger"],
)
def test_a_sheets_ids_beside_the_files_own(predictor, rows, in_sheet, expected, coded):
    answers = answer_cases(predictor, named(rows, *in_sheet))
    assert (patients_of(answers), answers.coded) == (expected, coded)
    for record in answers.records:
        assert record.label or "different patients" in record.reason


def test_each_site_may_have_codes_or_not(predictor, rows):
    cases = named(rows, "S1", "S2", "H3")
    cases[2] = replace(cases[2], site="north")
    assert patients_of(answer_cases(predictor, cases)) == ["S1", "S2", "H3"]


def test_study_codes_excuse_no_wrong_eye(predictor, rows):
    cases = named(rows, "S1", "S2", "S3")
    cases[0] = replace(cases[0], eye="OS")
    answers = answer_cases(predictor, cases)
    assert patients_of(answers) == ["refused", "S2", "S3"]
    assert answers.records[0].patient == "S1"
