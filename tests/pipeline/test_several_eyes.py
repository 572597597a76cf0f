"""Every eye in a picture is graded, and the most urgent fills the record."""

import cv2
import numpy as np
import pytest
from eyes import drawn_eye, encode

import oculi


@pytest.fixture(scope="module")
def flat(retina):
    return cv2.resize(retina, (512, 512), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def swollen():
    return drawn_eye("edema")


def on_paper(*eyes, colour=255, gap=40):
    page = np.full((512 + 4 * gap, len(eyes) * (512 + gap) + gap, 3), colour, np.uint8)
    cv2.putText(page, "Fundus report", (gap, 2 * gap), 2, 1.5, (20, 60, 160), 3)
    for place, eye in enumerate(eyes):
        left = gap + place * (512 + gap)
        page[3 * gap : 3 * gap + 512, left : left + 512] = eye
    return page


def middle(eye):
    return eye[100:400, 30:430]


LAYOUTS = {
    "side by side": lambda a, b: np.hstack([a, b]),
    "one above the other": lambda a, b: np.vstack([a, b]),
    "cut top and bottom, and stacked": lambda a, b: np.vstack([a[50:-50], b[50:-50]]),
    "on white paper": on_paper,
    "on tinted paper": lambda a, b: on_paper(a, b, colour=(235, 225, 200)),
    "on a blue screen": lambda a, b: on_paper(a, b, colour=(20, 40, 120)),
    "large and small": lambda a, b: np.hstack([a, np.pad(b[::2, ::2], ((0, 256), (9, 0), (0, 0)))]),
    "with no border": lambda a, b: np.hstack([middle(a), middle(b)]),
}


def test_the_bundled_model_can_say_edema(predictor, swollen):
    record = predictor.predict(swollen)
    assert (record.label, record.triage, record.other_discs) == ("edema", "urgent", [])


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_swollen_disc_beside_a_flat_one_is_urgent(predictor, flat, swollen, layout, is_first):
    eyes = (swollen, flat) if is_first else (flat, swollen)
    record = predictor.predict(encode(LAYOUTS[layout](*eyes)))
    assert (record.label, record.triage) == ("edema", "urgent")
    assert [other.label for other in record.other_discs] in (["no_swelling"], [None])


def test_each_disc_is_placed_on_the_full_size_page(predictor, flat, swollen):
    page = cv2.resize(on_paper(flat, swollen), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    record = predictor.predict(encode(page))
    for found, eye, left in [(record, swollen, 592), (record.other_discs[0], flat, 40)]:
        expected = predictor.predict(eye).disc.moved(dx=left, dy=120).moved(scale=4)
        assert found.disc.distance(expected) < expected.diameter / 6


def test_a_file_is_routine_only_if_every_eye_is(predictor, flat):
    assert predictor.predict(on_paper(flat, flat[:, ::-1])).triage == "routine"
    record = predictor.predict(on_paper(flat, cv2.GaussianBlur(flat, (0, 0), 12)))
    assert (record.triage, record.other_discs[0].triage) == ("retake", "routine")
    assert "2 eyes" in record.reason


def test_four_photographs_give_four_findings(predictor, flat, swollen):
    record = predictor.predict(np.vstack([np.hstack([flat, flat]), np.hstack([flat, swollen])]))
    assert (record.label, len(record.other_discs)) == ("edema", 3)


def test_a_users_box_on_the_flat_eye_does_not_hide_the_other(predictor, flat, swollen):
    box = predictor.predict(flat).disc
    record = predictor.predict(np.hstack([flat, swollen]), disc=box)
    assert (record.label, record.disc_source) == ("edema", "locator")
    assert record.other_discs[0].disc == box


def test_a_shadow_across_one_eye_does_not_make_two(predictor, flat):
    shadowed = flat.copy()
    cv2.line(shadowed, (130, 512), (420, 0), (0, 0, 0), 50)
    assert predictor.predict(shadowed).other_discs == []


def test_a_record_survives_json(predictor, flat, swollen):
    record = predictor.predict(np.hstack([flat, swollen]), patient="007", date="2027-01-04")
    assert oculi.Record.from_dict(record.to_dict()) == record


@pytest.mark.parametrize("name", ["both-eyes-on-a-page.jpg", "both-eyes-side-by-side.jpg"])
def test_real_printouts(predictor, real_data, name):
    record = predictor.predict(real_data.parent / "cases/never-cleared" / name)
    assert (record.label, len(record.other_discs)) == ("edema", 1)
