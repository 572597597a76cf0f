from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.names import NamePattern, apply_names


def named(pattern, path, **fields):
    (case,) = apply_names([Case(image=Path(path), **fields)], NamePattern(pattern))
    return case


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("{patient}_{eye}", "a/007_OD.jpg", ("007", "OD", None)),
        ("{patient}_{eye}", "site_2_007_left.JPEG", ("site_2_007", "OS", None)),
        ("{patient}_{eye}.jpg", "7_right_eye.jpg", ("7", "OD", None)),
        ("{patient}.{eye}", "a.OS.jpg", ("a", "OS", None)),
        ("{patient}.{eye}", "a.OS", ("a", "OS", None)),
        ("{patient}{eye}", "AB12L.png", ("AB12", "OS", None)),
        ("{patient}_{eye}*", "A_rao_R (2).jpg", ("A_rao", "OD", None)),
        ("{patient}", "1.2.840", ("1.2.840", None, None)),
        ("{patient}/{date}/*", "x/김/2024-01-04/IMG1.dcm", ("김", None, "2024-01-04")),
        ("{patient}\\{eye}_{date}*", "7/OD_20240104093000.jpg", ("7", "OD", "2024-01-04")),
        ("{date}_{patient}", "25-01-2024_7.jpg", ("7", None, "2024-01-25")),
    ],
)
def test_a_name_states_what_the_pattern_says(pattern, path, expected):
    case = named(pattern, path)
    assert (case.refusal, case.patient, case.eye, case.date) == (None, *expected)


@given(st.text("aLR07_- é", min_size=1).filter(lambda text: text == " ".join(text.split())))
def test_any_id_comes_back_whole(patient):
    assert named("{patient}_{eye}", f"{patient}_OS.jpg").patient == patient


@pytest.mark.parametrize(
    ("pattern", "path", "cause"),
    [
        ("{patient}_{eye}", "007_OD_2.jpg", "does not fit"),
        ("{patient}{eye}", "control.jpg", "does not fit"),
        ("{patient}_*", "P_001_first.jpg", "more than one way"),
        ("{patient}_{date}", "7_01-02-2024.jpg", "could be 2024-01-02 or 2024-02-01"),
        ("{patient}_{date}", "7_20241345.jpg", "is not a date"),
        ("{patient}_{eye}", " _OD.jpg", "only spaces"),
    ],
)
def test_a_name_that_is_unclear_is_refused_and_names_nobody(pattern, path, cause):
    case = named(pattern, path)
    assert cause in case.refusal
    assert case.patient is None


def test_a_name_adds_to_the_manifest_but_may_not_contradict_it():
    assert named("{patient}_{eye}", "7_OD.jpg", patient="7", row=2).eye == "OD"
    wrong_eye = named("{patient}_{eye}", "7_OD.jpg", patient="7", eye="OS", row=2)
    assert "the manifest gives the left eye, but the file's name the right" in wrong_eye.refusal
    assert (wrong_eye.patient, wrong_eye.eye) == ("7", None)
    wrong_patient = named("{patient}_{eye}", "7_OD.jpg", patient="8", row=2)
    assert "different patients" in wrong_patient.refusal
    assert wrong_patient.patient is None


@pytest.mark.parametrize("pattern", ["", "*.jpg", "{id}_{eye}", "{eye}{eye}", "{patient"])
def test_a_pattern_that_cannot_be_used_is_refused(pattern):
    with pytest.raises(OculiError, match=r"\{patient\}, \{eye\}, \{date\}"):
        NamePattern(pattern)
