import pytest
from dicom_files import make_dicom, patient_photograph
from hypothesis import given
from hypothesis import strategies as st
from numpy import uint8, zeros

from oculi.core.identity import ConflictError, Identity, settle
from oculi.io.dicom import read_identity

PIXELS = zeros((2, 2, 3), uint8)


def agrees(tags, **typed):
    file = read_identity(patient_photograph(PIXELS, **tags))
    try:
        settle({"what was entered": Identity.parse(**typed), "the file": file})
    except ConflictError as conflict:
        assert conflict.agreed == Identity()
        assert "Müller" not in str(conflict) and "4711" not in str(conflict)
        return False
    return True


@pytest.mark.parametrize(
    ("stored", "typed", "expected"),
    [
        ("Müller^Zoë", "zoe MULLER", True),
        ("Müller^Zoë", "Mrs Z. Müller-Lind, Zoë", True),
        ("Müller^Zoë^Anna^Dr", "Z Müller", True),
        ("Müller^Zoë", "MRN-4711", True),
        ("O'Neil^Sam", "Sam ONeil", True),
        ("Yamada^Tarou=山田^太郎", "山田太郎", True),
        ("ANONYMOUS", "Zoë Müller", True),
        ("Müller^Zoë", "Hans Müller", False),
        ("Müller^Zoë", "H. Müller", False),
        ("Müller^Zoë", "Z. M.", False),
        ("Müller^Zoë", "?", False),
        ("Yamada^Tarou=山田^太郎", "山田花子", False),
        ("शर्मा^राम", "रमा शर्मा", False),
    ],
)
def test_a_typed_name_is_compared_with_the_files(stored, typed, expected):
    assert agrees({"PatientName": stored}, name=typed) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *((text, True) for text in ("MRN-4711", "mrn 4711", "ID MRN-4711, born 29.2.80")),
        *((text, True) for text in ("19800229", "2/29/1980", "29 Feb 1980", "February 29, 1980")),
        *((text, False) for text in ("MRN-4712", "MRN-471", "MRN-47110", "XYZ-4711", "Smith")),
        *((text, False) for text in ("1980-02-28", "29 March 1980", "MRN-9 29/02/1980")),
    ],
)
def test_a_typed_id_or_date_of_birth_is_compared_with_the_files(typed, expected):
    assert agrees({}, reference=typed) == expected


def test_what_a_file_does_not_state_contradicts_nothing():
    assert agrees({"PatientBirthDate": ""}, reference="3 May 1971")
    assert agrees({"PatientBirthDate": "00000000", "PatientID": ""}, reference="77")
    assert read_identity(make_dicom(PIXELS)).name is None


@given(st.text(), st.text())
def test_any_typed_text_is_accepted_or_is_a_conflict(name, reference):
    assert agrees({}, name=name, reference=reference) in (True, False)
