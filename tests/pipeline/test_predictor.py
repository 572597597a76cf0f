import io

import cv2
import numpy as np
import pytest
from dicom_files import as_jpeg_baseline, make_dicom, to_bytes
from PIL import Image

import oculi
from oculi.example import PHOTOGRAPH
from oculi.pipeline.gradability import confirm_given_disc
from oculi.pipeline.locator import SURE_LOGIT, Sighting

DISC = np.array([112, 320])  # in the `retina` fixture, read off the picture by eye


def jpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92, **options)
    return file.getvalue()


def centre(record):
    return np.array([record.disc.cx, record.disc.cy])


def test_the_example_is_flat_and_its_disc_is_in_full_size_pixels(predictor):
    record = predictor.predict(PHOTOGRAPH)
    assert (record.status, record.label, record.reason) == ("ok", "no_swelling", None)
    assert np.linalg.norm(centre(record) - 2 * DISC) < 30
    assert 130 < record.disc.diameter < 230
    assert sum(record.probabilities.values()) == pytest.approx(1, abs=1e-5)
    assert record.confidence == record.probabilities["no_swelling"]


def turned(pixels):
    exif = Image.Exif()
    exif[274] = 6
    return jpeg(np.rot90(np.pad(pixels, ((0, 0), (0, 300), (0, 0)))), exif=exif)


SAME_EYE = {
    "enlarged": (lambda p: jpeg(cv2.resize(p, None, fx=5, fy=5)), lambda c: 5 * c),
    "reduced": (
        lambda p: cv2.resize(p, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA),
        lambda c: 0.7 * c,
    ),
    "mirrored": (np.fliplr, lambda c: [705 - c[0], c[1]]),
    "padded black": (
        lambda p: jpeg(np.pad(p, ((900, 400), (700, 1500), (0, 0)))),
        lambda c: np.add(c, (700, 900)),
    ),
    "padded white": (
        lambda p: np.pad(p, ((90, 90), (300, 0), (0, 0)), constant_values=255),
        lambda c: np.add(c, (300, 90)),
    ),
    "turned by EXIF": (turned, lambda c: c),
    "DICOM": (lambda p: to_bytes(as_jpeg_baseline(make_dicom(p))), lambda c: c),
    "disc crop": (lambda p: p[215:425, 10:220], lambda c: c - (10, 215)),
    "narrow field": (lambda p: p[130:530, :400], lambda c: c - (0, 130)),
}


@pytest.mark.parametrize("change", SAME_EYE)
def test_the_same_eye_gets_the_same_answer(predictor, retina, change):
    alter, move = SAME_EYE[change]
    record = predictor.predict(alter(retina))
    assert (record.status, record.label) == ("ok", "no_swelling")
    assert np.linalg.norm(centre(record) - move(DISC)) < record.disc.diameter / 4


def page_of_text(paper):
    page = np.full((1100, 850, 3), paper, np.uint8)
    for y in range(80, 1000, 36):
        cv2.putText(
            page, "Dear colleague, thank you for seeing this patient", (50, y), 3, 0.8, (20, 20, 70)
        )
    return page


def b_scan():
    depth = np.arange(496)[:, None] - 30 * np.exp(-(((np.arange(768) - 384) / 70) ** 2))
    layers = sum(
        level * np.exp(-(((depth - at) / 9) ** 2))
        for at, level in [(180, 200), (215, 90), (270, 230)]
    )
    return (
        (layers * np.random.default_rng(0).gamma(4, 0.25, layers.shape))
        .clip(0, 255)
        .astype(np.uint8)
    )


def painted_disc():
    picture = cv2.circle(np.zeros((800, 800, 3), np.uint8), (400, 400), 390, (205, 95, 40), -1)
    return cv2.GaussianBlur(cv2.circle(picture, (250, 400), 60, (255, 200, 110), -1), (0, 0), 3)


def outer_eye():
    face = np.full((600, 800, 3), (214, 160, 130), np.uint8)
    cv2.ellipse(face, (400, 300), (300, 140), 0, 0, 360, (240, 235, 230), -1)
    for radius, colour in [(130, (95, 60, 30)), (50, (10, 10, 10)), (9, (255, 255, 255))]:
        cv2.circle(face, (400, 300), radius, colour, -1)
    return face


def ultra_widefield(retina):
    """The 45 degree field amid four times as much periphery, in red and green only."""
    periphery = cv2.resize(retina[200:520, 330:640], (2800, 2400))
    window = cv2.GaussianBlur(
        cv2.circle(np.zeros((705, 705), np.float32), (352, 352), 325, 1, -1), (0, 0), 8
    )[..., None]
    periphery[850:1555, 1050:1755] = window * retina + (1 - window) * periphery[850:1555, 1050:1755]
    return (periphery * (0.6, 1, 0)).astype(np.uint8)


UNGRADABLE = {
    "black": (lambda p: p * 0, "black"),
    "noise": (
        lambda p: np.random.default_rng(0).integers(0, 256, p.shape, np.uint8),
        "No optic disc",
    ),
    "letter": (lambda p: page_of_text(255), "Not a colour fundus|No optic disc"),
    "yellowed letter": (lambda p: page_of_text((240, 225, 180)), "No optic disc"),
    "B-scan": (lambda p: b_scan(), "Not a colour fundus"),
    "painted disc": (lambda p: painted_disc(), "No optic disc"),
    "defocused": (lambda p: cv2.GaussianBlur(p, (0, 0), 6), "blurred|No optic disc"),
    "macula only": (lambda p: p[130:570, 230:670], "No optic disc"),
    "half a disc": (lambda p: p[:, 115:], "out of view|No optic disc"),
    "red-free": (lambda p: p[..., 1], "red-free"),
    "green red-free": (lambda p: p * np.uint8([0, 1, 0]), "red-free"),
    "angiogram": (lambda p: 255 - p[..., 1], "angiogram"),
    "ultra-widefield": (ultra_widefield, "widefield|No optic disc"),
    "outer eye": (lambda p: outer_eye(), "No optic disc"),
    "too dark": (lambda p: p // 12, "dark|black|No optic disc"),
    "one pixel": (lambda p: p[320:321, 112:113], "blank"),
}


@pytest.mark.parametrize("kind", UNGRADABLE)
def test_what_cannot_be_graded_gets_a_reason_and_no_label(predictor, retina, kind):
    make, reasons = UNGRADABLE[kind]
    record = predictor.predict(make(retina))
    assert (record.status, record.label, record.confidence, record.probabilities) == (
        "ungradable",
        None,
        None,
        None,
    )
    assert any(reason in record.reason for reason in reasons.split("|"))


def test_haze_that_hides_the_vessels_is_never_cleared(predictor, retina):
    hazy = (retina * 0.12 + 0.88 * np.array([190, 130, 110]) * (retina[..., :1] > 20)).astype(
        np.uint8
    )
    record = predictor.predict(hazy)
    assert record.status in ("review", "ungradable")
    assert record.label != "edema"
    assert "hazy" in record.reason


@pytest.mark.parametrize("method", [cv2.INPAINT_TELEA, cv2.INPAINT_NS])
def test_a_painted_out_disc_is_never_ok(predictor, retina, method):
    mask = cv2.circle(np.zeros(retina.shape[:2], np.uint8), DISC.tolist(), 55, 1, -1)
    assert predictor.predict(cv2.inpaint(retina, mask, 3, method)).status in (
        "review",
        "ungradable",
    )


def test_an_answer_below_the_threshold_goes_to_review(retina):
    record = oculi.load(threshold=1).predict(retina)
    assert (record.status, record.label) == ("review", "no_swelling")
    assert record.reason == "Low diagnostic confidence: clinical review recommended"
    with pytest.raises(oculi.OculiError, match="0 to 1"):
        oculi.load(threshold=95)


def test_a_given_box_is_used_but_cleared_only_on_a_disc(predictor, retina):
    box = oculi.Disc(114, 318, 86, 90)
    record = predictor.predict(retina, disc=box)
    assert (record.status, record.disc) == ("ok", box)
    for cx in (190, 350, 560, 9000):
        record = predictor.predict(retina, disc=oculi.Disc(cx, 330, 86, 90))
        assert (record.status, record.label, record.disc_source) == ("ungradable", None, "user")


def test_a_box_on_a_disc_that_the_locator_cannot_make_out_is_doubted_and_not_refused():
    box = oculi.Disc(100, 100, 80, 80)
    unsure = Sighting(box.moved(dx=300), logit=-4)
    assert confirm_given_disc(box, unsure, likeliest=unsure).logit < SURE_LOGIT


def test_many_at_once_equal_one_at_a_time(predictor, retina):
    sources = [np.roll(retina, 7 * n, axis=0) if n % 4 else b"broken" for n in range(16)]
    assert list(predictor.predict_many(sources)) == [
        predictor.predict(source) for source in sources
    ]
