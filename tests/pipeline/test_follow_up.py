"""Visits of one eye are aligned, others are refused, and only a clear change is reported."""

import json

import cv2
import numpy as np
import pytest
from commands import run_oculi
from dicom_files import patient_photograph, to_bytes
from eyes import drawn_eye, encode

import oculi
from oculi.datasets.manifest import read_manifest
from oculi.pipeline.registration import Shot, register


def another_shot(pixels, *, degrees=7, zoom=0.93):
    """The eye turned and further off, under other light. Also where each pixel went."""
    middle = len(pixels) / 2
    matrix = cv2.getRotationMatrix2D((middle + 40, middle), degrees, zoom)
    moved = cv2.warpAffine(pixels, matrix, pixels.shape[1::-1])
    return (moved * np.array([0.85, 0.95, 0.8])).astype(np.uint8), matrix


def test_registration_recovers_a_known_motion(predictor, retina):
    later, matrix = another_shot(retina)
    shots = []
    for pixels in (retina, later):
        examination = predictor.examine(pixels)
        field = examination.camera_field
        shots.append(Shot(field, field.to_field(examination.record.disc)))
    first, second = (np.array([shot.field.left, shot.field.top]) for shot in shots)
    points = np.array([[[120.0, 320], [350, 150], [560, 400], [300, 560]]])
    found = cv2.perspectiveTransform(points - first, register(*shots)) + second
    assert np.abs(found - cv2.transform(points, matrix)).max() < 1


def test_a_repeat_photograph_shows_no_change_and_lies_over_the_first(predictor, retina):
    result = oculi.compare(predictor, [retina, another_shot(retina)[0]])
    assert (result.same_eye, result.change, result.reason) == (True, "no_clear_change", None)
    first, second = (step.close_up[100:-100, 150:-100, 1].ravel() for step in result.steps)
    assert np.corrcoef(first, second)[0, 1] > 0.99


def test_swelling_that_comes_and_goes(predictor):
    flat, swollen = drawn_eye("no_swelling"), another_shot(drawn_eye("edema"))[0]
    steps = oculi.compare(predictor, [flat, swollen, another_shot(flat, degrees=-4)[0]]).steps
    assert [step.change for step in steps] == [None, "more_swelling", "less_swelling"]
    assert steps[2].change_since_first == "no_clear_change"


@pytest.mark.parametrize("other", [np.fliplr, lambda _: drawn_eye("edema")])
def test_another_eye_is_not_compared(predictor, retina, other):
    result = oculi.compare(predictor, [retina, other(retina)])
    assert (result.same_eye, result.change) == (False, None)
    assert "vessels" in result.reason


def test_what_cannot_be_graded_is_not_compared(predictor, retina):
    blurred = cv2.GaussianBlur(retina, (0, 0), 12)
    assert oculi.compare(predictor, [retina, blurred]).change is None
    unread = oculi.compare(predictor, [b"", retina])
    assert (unread.same_eye, unread.change) == (None, None)


def test_one_eye_under_two_patients_is_not_compared(predictor, retina):
    files = [to_bytes(patient_photograph(retina, PatientID=patient)) for patient in "AB"]
    result = oculi.compare(predictor, files)
    assert (result.same_eye, result.change) == (True, None)
    assert "different patients" in result.reason


def test_visits_out_of_order_are_refused(predictor, retina):
    files = [
        to_bytes(patient_photograph(retina, StudyDate=day)) for day in ("20270104", "20260104")
    ]
    with pytest.raises(oculi.OculiError, match="earliest first"):
        oculi.compare(predictor, files)


def test_the_command_writes_a_page_that_flickers(retina, tmp_path, browser):
    paths = [tmp_path / "<b>first.jpg", tmp_path / "second.jpg"]
    for path, pixels in zip(paths, (retina, another_shot(retina)[0]), strict=True):
        path.write_bytes(encode(pixels))
    answer = json.loads(run_oculi("compare", *paths, "--format", "json", "--out", tmp_path).stdout)
    assert (answer["same_eye"], answer["change"]) == (True, "no_clear_change")
    assert answer == json.loads((tmp_path / "compare.json").read_text())

    page = browser.new_page()
    page.goto((tmp_path / "compare.html").as_uri())
    assert "<b>first.jpg" in page.inner_text("main")
    assert "not been clinically validated" in page.inner_text("main")
    assert page.locator(".timeline circle").count() == 2
    assert page.evaluate("document.getAnimations().length") == 0
    page.check("#play")
    assert page.evaluate("document.getAnimations().length") == 1
    page.close()


def test_real_repeats_match_and_fellow_eyes_do_not(predictor, real_data):
    cases = read_manifest(real_data / "ridb/manifest.csv")
    assert oculi.compare(predictor, cases[:5]).same_eye
    assert oculi.compare(predictor, [cases[0].image, cases[5].image]).same_eye is False
