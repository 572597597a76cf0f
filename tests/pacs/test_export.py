import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import highdicom
import numpy as np
import pydicom
import pytest
from dicom_files import make_dicom, patient_photograph, to_bytes
from eyes import drawn_eye
from hypothesis import given
from hypothesis import strategies as st
from pacs.programs import dciodvfy_errors, pdf_text
from pacs.rig import OVERLAY, PDF, SR, source_uid
from pydicom import uid
from pydicom.sr.codedict import codes

from oculi.core.case import Case
from oculi.core.record import DISCLAIMER
from oculi.example import PHOTOGRAPH
from oculi.pacs.export import result_files
from oculi.pacs.uids import derive_uid, is_ours
from oculi.reports.overlay import draw_overlay
from oculi.runs.atomic import write_durably

BLACK = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture
def export(predictor, tmp_path):
    """The examination, and the results by SOP class."""

    def export(image, **stated):
        path = tmp_path / f"{uuid.uuid4()}.dcm"
        path.write_bytes(image if isinstance(image, bytes) else to_bytes(image))
        examination = predictor.examine(Case(image=path, row=2, **stated))
        files = result_files(path, examination, predictor)
        for name, content in files.items():
            (tmp_path / "out").mkdir(exist_ok=True)
            write_durably(tmp_path / "out" / name, content)
        results = [pydicom.dcmread(tmp_path / "out" / name) for name in files]
        return examination, {result.SOPClassUID: result for result in results}

    return export


def texts(report):
    return [element.value for element in report.iterall() if element.keyword == "TextValue"]


def test_results_hold_the_predictors_answer_for_the_right_image(export, retina, predictor):
    image = patient_photograph(retina)
    examination, results = export(image)
    record = examination.record
    for result in results.values():
        for keyword in (
            "PatientName",
            "PatientID",
            "PatientBirthDate",
            "StudyInstanceUID",
            "AccessionNumber",
        ):
            assert result[keyword].value == image[keyword].value
        assert source_uid(result) == image.SOPInstanceUID
        assert result.ManufacturerModelName == predictor.model_id
    every_uid = [
        item[tag].value
        for item in (image, *results.values())
        for tag in ("SOPInstanceUID", 0x0020000E)
    ]
    assert len(set(every_uid)) == 8
    assert results[PDF].ImageLaterality == results[OVERLAY].ImageLaterality == "L"
    assert results[PDF].VerificationFlag == results[SR].VerificationFlag == "UNVERIFIED"
    np.testing.assert_array_equal(
        results[OVERLAY].pixel_array, draw_overlay(examination, predictor.spec.policy)
    )

    (group,) = highdicom.sr.srread(results[SR].filename).content.get_planar_roi_measurement_groups()
    assert group.finding_type.value == record.label
    assert group.finding_sites[0].laterality == codes.SCT.Left
    assert {
        item.name.value[2:]: item.value for item in group.get_measurements()
    } == record.probabilities
    assert record.status in [item.value.value for item in group.get_qualitative_evaluations()]
    corners = group.roi.value[:4]
    assert [*corners.mean(0), *np.ptp(corners, axis=0)] == pytest.approx(
        astuple(record.disc), abs=0.01
    )
    assert record.triage in [item.value.value for item in group.get_qualitative_evaluations()]
    assert {record.advice, DISCLAIMER} <= set(texts(results[SR]))
    assert record.advice in results[OVERLAY].ImageComments
    assert record.advice in pdf_text(results[PDF])


@pytest.mark.parametrize("status", ["graded", "ungradable", "error"])
@pytest.mark.parametrize("make", [patient_photograph, make_dicom])
def test_dciodvfy_finds_no_error(export, retina, status, make):
    content = to_bytes(make(retina if status == "graded" else BLACK))
    _, results = export(content[:-5000] if status == "error" else content)
    assert [dciodvfy_errors(result.filename) for result in results.values()] == [[], [], []]


@pytest.mark.parametrize(("cut", "status"), [(None, "ungradable"), (-5000, "error")])
def test_an_image_with_no_grade_gets_results_that_say_why(export, cut, status):
    examination, results = export(to_bytes(patient_photograph(BLACK))[:cut])
    assert examination.record.status == status
    assert examination.record.reason in results[OVERLAY].ImageComments
    assert {examination.record.reason, "Nothing has been ruled out."} <= set(texts(results[SR]))
    (group,) = highdicom.sr.srread(results[SR].filename).content.get_image_measurement_groups()
    assert group.finding_type is None
    assert not group.get_measurements()


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë".encode("latin-1")),
        ("ISO_IR 144", "Иванов^Пётр".encode("iso8859_5")),
        ("GB18030", "Wang^XiaoDong=王^小东".encode("gb18030")),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎".encode("iso2022_jp")),
        (["", "ISO 2022 IR 149"], b"Hong^Gildong=\x1b$)C\xc8\xab^\x1b$)C\xb1\xe6\xb5\xbf"),
        ("ISO_IR 192", "Müller^Zoë".encode("latin-1")),  # misdeclared
        (None, "김^민준".encode("euc_kr")),  # undeclared
    ],
)
def test_names_keep_their_bytes_and_character_set(export, character_set, name):
    image = patient_photograph(
        BLACK, SpecificCharacterSet=character_set, PatientName="x" * len(name)
    )
    _, results = export(to_bytes(image).replace(b"x" * len(name), name))
    assert len(results) == 3
    for result in results.values():
        assert result.get_item("PatientName").value.rstrip(b" ") == name
        assert result.get("SpecificCharacterSet") == character_set


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_hostile_and_malformed_tags_stay_text(export, tmp_path):
    name = "=<b>Zoë</b>^../../x"
    image = patient_photograph(
        BLACK,
        PatientName=name,
        PatientID="../../id",
        SOPInstanceUID="../../up",
        PatientSex="U",
        StudyDate="11.6.24",
    )
    _, results = export(image)
    assert [result.PatientName for result in results.values()] == [name] * 3
    assert {path.parent for path in tmp_path.rglob("*-pdf.dcm")} == {tmp_path / "out"}
    assert len(list(tmp_path.rglob("*"))) == 5
    text = pdf_text(results[PDF])
    assert all(
        words in text for words in ("<b>Zoë</b>, ../../x", "../../id", "Left eye", "Not verified")
    )
    assert tmp_path.name not in text


@pytest.mark.parametrize(
    ("tags", "eye"),
    [
        ({"ImageLaterality": "R"}, "R"),
        ({"Laterality": "L"}, "L"),
        ({"ImageLaterality": "U", "Laterality": "OD"}, "R"),
        ({}, ""),
    ],
)
def test_results_name_the_records_eye(export, tags, eye):
    examination, results = export(make_dicom(BLACK, **tags))
    assert results[PDF].ImageLaterality == eye
    assert examination.record.eye == {"R": "OD", "L": "OS"}.get(eye)


def test_an_eye_that_only_the_manifest_states_reaches_the_results(export):
    _, results = export(make_dicom(BLACK), eye="OD")
    assert results[PDF].ImageLaterality == results[OVERLAY].ImageLaterality == "R"


@pytest.mark.parametrize("cut", [None, -5000], ids=["sound", "damaged"])
@pytest.mark.parametrize("stated", [{"patient": "OTHER"}, {"eye": "OD"}, {"date": "2020-01-01"}])
def test_nothing_is_filed_under_an_identity_in_dispute(export, retina, stated, cut):
    examination, results = export(to_bytes(patient_photograph(retina))[:cut], **stated)
    assert (examination.record.status, results) == ("error", {})


def test_nothing_is_written_without_a_study_to_file_under_or_for_our_own_output(export, tmp_path):
    assert export(PHOTOGRAPH.read_bytes())[1] == export(b"")[1] == {}
    assert export(patient_photograph(BLACK, StudyInstanceUID=""))[1] == {}
    assert not (tmp_path / "out").exists()
    for result in export(patient_photograph(BLACK))[1].values():
        assert export(result)[1] == {}


def test_threads_write_one_set_for_each_patient_though_all_share_their_uids(export, tmp_path):
    uids = {
        keyword: uid.generate_uid()
        for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
    }
    images = [
        to_bytes(patient_photograph(BLACK, PatientID=patient, **uids)) for patient in "ABCABC"
    ]
    with ThreadPoolExecutor(6) as pool:
        answers = [results for _, results in pool.map(export, images)]
    assert [{result.PatientID for result in results.values()} for results in answers] == [
        {p} for p in "ABCABC"
    ]
    assert len({result.SOPInstanceUID for results in answers for result in results.values()}) == 9
    assert len(list((tmp_path / "out").iterdir())) == 9


@given(st.text(), st.uuids(version=4))
def test_our_uids_are_valid_uuids_and_are_told_from_others(text, other):
    ours = derive_uid(text)
    assert ours.is_valid
    assert uuid.UUID(int=int(ours.removeprefix("2.25."))).version == 8
    assert is_ours(ours)
    assert not is_ours(f"2.25.{other.int}")
    assert not is_ours(text)


@pytest.mark.parametrize("stated", ["YES", "NO", None])
def test_the_overlay_claims_no_more_about_burned_in_text_than_its_source(export, stated):
    _, results = export(patient_photograph(BLACK, BurnedInAnnotation=stated))
    assert results[OVERLAY].get("BurnedInAnnotation") == stated
    assert results[PDF].BurnedInAnnotation == "YES"


def test_every_result_names_oculi_as_contributing_equipment(export, predictor):
    _, results = export(patient_photograph(BLACK))
    for kind in (PDF, OVERLAY, SR):
        [equipment] = results[kind].ContributingEquipmentSequence
        assert (equipment.Manufacturer, equipment.ManufacturerModelName) == (
            "Oculi",
            predictor.model_id,
        )
        [purpose] = equipment.PurposeOfReferenceCodeSequence
        assert purpose.CodeValue == codes.DCM.ProcessingEquipment.value


@pytest.mark.parametrize("as_frames", [False, True])
def test_each_of_two_eyes_gets_a_valid_group_on_its_own_frame(export, retina, as_frames):
    eyes = [retina[:, ::-1], drawn_eye("edema", size=705)]
    _, results = export(patient_photograph(np.stack(eyes) if as_frames else np.hstack(eyes)))
    frames = [
        element.value
        for element in results[SR].iterall()
        if element.keyword == "ReferencedFrameNumber"
    ]
    assert frames == ([2, 1] if as_frames else [])
    assert "2 eyes" in results[OVERLAY].ImageComments
    assert [dciodvfy_errors(result.filename) for result in results.values()] == [[], [], []]


def test_plain_pixels_that_are_called_jpeg_get_their_results(export, retina):
    plain = uid.ExplicitVRLittleEndian.encode() + b"\0"
    jpeg = uid.JPEGBaseline8Bit.encode()
    content = to_bytes(patient_photograph(retina))
    examination, results = export(content.replace(b"\x14\0" + plain, b"\x16\0" + jpeg))
    assert (examination.record.status, len(results)) == ("ok", 3)
