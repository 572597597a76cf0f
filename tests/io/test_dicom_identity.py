import numpy as np
import pytest
from dicom_files import make_dicom, to_bytes
from pydicom import Dataset

from oculi.core.errors import UnreadableError
from oculi.io.photograph import read_photograph

PIXELS = np.random.default_rng(0).integers(0, 255, (2, 16, 16, 3), np.uint8)


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def group(side):
    return item(FrameAnatomySequence=[item(FrameLaterality=side)])


def region(code):
    return [item(CodeValue="81745001", AnatomicRegionModifierSequence=[item(CodeValue=code)])]


def identity(pixels=PIXELS[0], **tags):
    return read_photograph(to_bytes(make_dicom(pixels, **tags))).identity


@pytest.mark.parametrize(
    ("tags", "eye"),
    [
        ({"ImageLaterality": "L"}, "OS"),
        ({"Laterality": "R", "ImageLaterality": ""}, "OD"),
        ({"Laterality": "OD", "ImageLaterality": "U"}, "OD"),
        ({"SharedFunctionalGroupsSequence": [group("L")]}, "OS"),
        ({"PerFrameFunctionalGroupsSequence": [group("R")]}, "OD"),
        ({"AnatomicRegionSequence": region("7771000")}, "OS"),
        ({"AnatomicRegionSequence": region("G-A100")}, "OD"),
        ({"ImageLaterality": "B", "Laterality": "R"}, None),
        ({"ImageLaterality": ["R", "L"]}, None),
        ({}, None),
    ],
)
def test_the_eye_comes_from_wherever_it_is_stated(tags, eye):
    assert identity(**tags).eye == eye


@pytest.mark.parametrize(
    ("tags", "named"),
    [
        ({"Laterality": "L"}, "file's Laterality"),
        ({"SharedFunctionalGroupsSequence": [group("L")]}, "Frame Laterality"),
        ({"AnatomicRegionSequence": region("7771000")}, "coded anatomy"),
    ],
)
def test_tags_that_give_opposite_eyes_are_named_and_the_patient_is_not(tags, named):
    with pytest.raises(UnreadableError, match=f"Image Laterality.*{named}") as caught:
        identity(ImageLaterality="R", PatientID="MRN-4711", **tags)
    assert "4711" not in str(caught.value)
    assert caught.value.agreed.patient == "MRN-4711"


def test_frames_of_both_eyes_have_no_one_eye():
    groups = [group("R"), group("L")]
    assert identity(PIXELS, PerFrameFunctionalGroupsSequence=groups, Laterality="R").eye is None


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize(
    ("tags", "date"),
    [
        ({"AcquisitionDateTime": "20240103101500.5+0100", "StudyDate": "20240101"}, "2024-01-03"),
        ({"AcquisitionDate": "20240103", "ContentDate": "20240102"}, "2024-01-03"),
        ({"ContentDate": "20240102", "StudyDate": "20240101"}, "2024-01-02"),
        ({"AcquisitionDateTime": "2024", "StudyDate": "2024.01.01"}, "2024-01-01"),
        ({"StudyDate": "00000000"}, None),
        ({"StudyDate": "11/06/2024"}, None),
    ],
)
def test_the_date_is_the_first_that_is_well_formed(tags, date):
    assert identity(**tags).date == date


def test_an_id_keeps_its_backslash():
    assert identity(PatientID="A\\7").patient == "A\\7"
