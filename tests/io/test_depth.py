"""Deep pictures are scaled by the depth that they state, never by their brightest value."""

import numpy as np
import pytest
from dicom_files import make_dicom, to_bytes
from picture_files import difference, png, tiff

STATING = {
    "dicom": lambda samples, bits: to_bytes(make_dicom(samples, bits=bits)),
    "png": lambda samples, bits: png(samples, sBIT=bytes([bits] * 3)),
    "tiff": lambda samples, bits: tiff(samples, extratags=[(281, "H", 3, [2**bits - 1] * 3)]),
}
SILENT = {"png": png, "tiff": tiff, "array": lambda samples: samples}


def exposed(pixels, white):
    """As a sensor would give it: with every value in use, and none clipped."""
    noise = np.random.default_rng(0).uniform(0, 0.9, pixels.shape)
    return ((pixels.clip(0, 250) + noise) / 255 * white).astype(np.uint16)


@pytest.mark.parametrize("light", [1, 0.2, 0.05])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("kind", STATING)
def test_the_stated_depth_is_white(retina, kind, bits, light):
    pixels = retina[200:440, 30:350]
    content = STATING[kind](exposed(pixels, light * (2**bits - 1)), bits)
    assert difference(content, light * pixels) < 1


@pytest.mark.parametrize("light", [0.06, 0.05, 0.015])
@pytest.mark.parametrize("kind", SILENT)
def test_a_dark_picture_is_refused_with_both_possible_causes(predictor, retina, kind, light):
    record = predictor.predict(SILENT[kind](exposed(retina, light * 65535)))
    assert record.status == "ungradable"
    assert "too dark, or holds 12 bits" in record.reason


@pytest.mark.parametrize("kind", SILENT)
def test_a_dim_picture_stays_as_dim_as_its_8_bit_twin(retina, kind):
    dim = retina // 5
    assert difference(SILENT[kind](dim * np.uint16(257)), dim) == 0
    assert difference(SILENT[kind](dim * np.uint16(16)), dim) < 0.5


@pytest.mark.parametrize("kind", SILENT)
def test_unlabelled_12_bits_are_known_by_their_clipping(retina, kind):
    samples = exposed(retina, 1.2 * 4095).clip(0, 4095)
    assert difference(SILENT[kind](samples), samples / 4095 * 255) < 0.5


def test_bits_stored_is_believed_whatever_the_values(retina):
    assert difference(STATING["dicom"](retina * np.uint16(16), 16), retina / 16) < 1


def test_a_png_scaled_up_from_its_significant_bits_fills_its_range(retina):
    assert difference(STATING["png"](retina * np.uint16(257), 12), retina) == 0


def test_packed_12_bit_tiff(retina):
    pixels = retina[200:440, 30:350] // 8
    content = tiff(exposed(pixels, 4095), bitspersample=12)
    assert difference(content, pixels) < 1


def test_a_tiffs_own_peak_is_not_its_white(retina):
    samples = exposed(retina, 12_000)
    content = tiff(samples, extratags=[(281, "H", 3, [int(samples.max())] * 3)])
    assert difference(content, samples / 257) < 0.5
