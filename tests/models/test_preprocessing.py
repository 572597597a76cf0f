import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from oculi.core.geometry import Square
from oculi.models.preprocessing import Preprocessing, flatten
from oculi.pipeline.fields import trim_to_field


@given(cx=st.integers(-100, 800), cy=st.integers(-100, 800), half=st.integers(40, 600))
def test_a_cut_equals_pillows_crop_and_resize(retina, cx, cy, half):
    expected = (
        Image.fromarray(retina)
        .crop((cx - half, cy - half, cx + half, cy + half))
        .resize((64, 64), Image.BOX)
    )
    assert (
        np.abs(Square(cx, cy, 2 * half).cut(retina, 64).astype(int) - np.asarray(expected)).mean()
        < 3
    )


@given(margins=st.tuples(*[st.integers(0, 90)] * 4), level=st.sampled_from([0, 8, 128, 255]))
def test_trimming_undoes_padding(retina, margins, level):
    top, bottom, left, right = margins
    inner = retina[300:400, 200:320]
    field, x, y = trim_to_field(
        np.pad(inner, ((top, bottom), (left, right), (0, 0)), constant_values=level)
    )
    assert (x, y) == (left, top)
    assert np.array_equal(field, inner)


@given(gain=st.tuples(*[st.floats(0.6, 1)] * 3), gamma=st.floats(0.75, 1.3))
def test_flattening_hides_a_cameras_gain_and_gamma(retina, gain, gamma):
    crop = Square(112, 320, 190).cut(retina, 128)
    other = (255 * (crop / 255) ** gamma * gain).round().astype(np.uint8)
    assert np.abs(flatten(other) - flatten(crop)).mean() < 0.12


@given(gain=st.floats(0, 1), noise=st.integers(1, 15))
def test_red_green_input_is_deaf_to_a_starved_blue_channel_but_not_to_red(retina, gain, noise):
    crop, normalize = (
        Square(112, 320, 190).cut(retina, 128),
        Preprocessing(normalization="red-green").normalize,
    )
    starved, clipped = crop.copy(), crop.copy()
    starved[..., 2] = (
        gain * crop[..., 2] - np.random.default_rng(0).integers(0, noise, (128, 128))
    ).clip(0)
    clipped[..., 0] = crop[..., 0].clip(max=np.median(crop[..., 0]))
    assert np.abs(normalize(starved) - normalize(crop)).mean() < 1e-3
    assert np.abs(normalize(clipped) - normalize(crop)).mean() > 0.05
