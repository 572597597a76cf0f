"""Pictures whose colours were reduced or removed are never graded as if they were whole."""

import io

import cv2
import numpy as np
import pytest
from eyes import drawn_eye, encode
from PIL import Image

from oculi.models.spec import QualityLimits
from oculi.pipeline.fields import trim_to_field
from oculi.pipeline.quality import measure_quality


@pytest.mark.parametrize("mode", ["P", "RGB"])
@pytest.mark.parametrize("dither", list(Image.Dither)[::3])
def test_a_picture_of_256_colours_is_ungradable(predictor, retina, mode, dither):
    picture = Image.fromarray(retina)
    file = io.BytesIO()
    picture.quantize(palette=picture.quantize(256), dither=dither).convert(mode).save(file, "PNG")
    record = predictor.predict(file.getvalue())
    assert (record.status, record.triage) == ("ungradable", "retake")
    assert "256 colours" in record.reason


def test_a_swollen_disc_in_256_colours_is_not_called_flat(predictor):
    reduced = Image.fromarray(drawn_eye("edema")).quantize(256).convert("RGB")
    assert predictor.predict(np.asarray(reduced)).label in ("edema", None)


def saved_again(pixels, colours, quality=90):
    file = io.BytesIO()
    Image.fromarray(pixels).quantize(colours).convert("RGB").save(file, "JPEG", quality=quality)
    return file.getvalue()


@pytest.mark.parametrize(("colours", "quality"), [(12, 90), (16, 92), (32, 90), (64, 90)])
def test_banding_that_was_saved_again_is_named_once_and_never_cleared(
    predictor, retina, colours, quality
):
    record = predictor.predict(saved_again(retina, colours, quality))
    assert record.triage != "routine" and "camera's own file" in record.reason
    assert record.reason.count("banded") == 1


@pytest.mark.parametrize("contrast", [1, 0.5, 0.1])
def test_banding_is_measured_from_steps_and_not_from_a_narrow_range(predictor, retina, contrast):
    disc = predictor.predict(retina).disc
    hazy = (contrast * retina + (1 - contrast) * np.array([190, 130, 110])).astype(np.uint8)
    stepped = np.asarray(Image.open(io.BytesIO(saved_again(retina, 32))))
    limit = QualityLimits().most_banding
    assert measure_quality(hazy, disc).banding < limit < measure_quality(stepped, disc).banding


CAPTIONS = {
    "lettering": lambda page: cv2.putText(page, "OS 45", (20, 60), 2, 1.6, (255, 140, 0), 4),
    "bar": lambda page: cv2.rectangle(page, (0, 0), (705, 90), (220, 90, 30), cv2.FILLED),
    "badge": lambda page: cv2.circle(page, (60, 60), 45, (220, 90, 30), cv2.FILLED),
}


@pytest.mark.parametrize("caption", CAPTIONS)
def test_a_grey_picture_with_a_coloured_caption_is_grey(predictor, retina, caption):
    page = CAPTIONS[caption](cv2.cvtColor(retina[..., 1], cv2.COLOR_GRAY2RGB))
    assert trim_to_field(page)[0].shape == page.shape
    record = predictor.predict(encode(page))
    assert record.status == "ungradable"
    assert "grey" in record.reason
