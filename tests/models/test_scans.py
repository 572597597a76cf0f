import numpy as np
import pytest
from volume_files import make_volume

from oculi.io.volumes import read_volume
from oculi.models.scans import ScanPreprocessing, project

SETTINGS = ScanPreprocessing(depth=32, width=48, band=0.5)


def prepare(volume):
    return SETTINGS.prepare(read_volume(volume, size=SETTINGS.read_size).scans).astype(float)


def test_a_tilted_retina_comes_out_level_and_central():
    assert np.abs(prepare(make_volume(4, 128, 96)).argmax(1).mean(0) - 16).max() <= 1


@pytest.mark.parametrize(
    "change",
    [
        lambda volume: volume.repeat(3, axis=1).repeat(2, axis=2),
        lambda volume: volume // 2 + 30,
        lambda volume: np.roll(volume, 20, axis=1),
    ],
    ids=["resolution", "contrast", "position in depth"],
)
def test_the_scanner_makes_no_difference(change):
    volume = make_volume(4, 128, 96)
    assert np.abs(prepare(change(volume)) - prepare(volume)).mean() < 2


def test_a_thick_inner_layer_shows_in_red_where_it_is():
    volume = np.full((32, 64, 32), 10, np.uint8)
    volume[:, 28:36] = 200
    volume[4:10, 24:28, 20:26] = 200
    red = project(volume, 32)[..., 0]
    row, column = np.unravel_index(red.argmax(), red.shape)
    assert 4 <= row < 10 and 20 <= column < 26


def test_a_blank_volume_stays_blank():
    assert np.ptp(prepare(np.zeros((1, 20, 20), np.uint8))) == 0
