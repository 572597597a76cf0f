import pytest
from fuzz import TARGETS, fuzz


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("target", TARGETS)
def test_damage_gives_pixels_or_a_reason(target):
    assert fuzz(target, rounds=60) > 0
