import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.models.folder import open_model
from oculi.models.spec import Calibration, DetailLimits, Obstacle, QualityLimits, Screening
from oculi.pipeline.decide import Decider
from oculi.pipeline.views import View

IS_FLAT = np.array([True, False, False])


def decide(chances, *, threshold=0.5, lost=0.0, obstacle=Obstacle.HAZE, **screening):
    changes = {
        "calibration": Calibration(screening=Screening(**screening)),
        "quality": QualityLimits(lost_detail=DetailLimits(doubt=0.2, refuse=0.6)),
    }
    spec = open_model("disc-edema").spec.model_copy(update=changes)
    outputs = {"logits": np.log(chances), "familiarity": np.float32(1)}
    outputs["lost_detail"] = np.float32(lost)
    outputs["obstacles"] = np.array([float(each == obstacle) for each in Obstacle])
    return Decider(spec, threshold, "test").finding(View(), outputs)


@given(
    weights=st.lists(st.floats(1e-6, 1), min_size=3, max_size=3),
    temperature=st.floats(0.3, 3),
    odds=st.floats(0.01, 100),
)
def test_screening_rescales_the_odds_of_a_raised_disc_and_not_its_kind(weights, temperature, odds):
    before = np.array(weights) / sum(weights)
    after = Screening(temperature=temperature, odds=odds).apply(before, IS_FLAT)
    assert after.sum() == pytest.approx(1)
    assert after[1] / after[2] == pytest.approx(before[1] / before[2])
    expected = odds * (before[1:].sum() / before[0]) ** (1 / temperature)
    assert after[1:].sum() / after[0] == pytest.approx(expected)


def test_screening_does_nothing_for_a_model_with_no_harmless_class():
    chances = np.array([0.7, 0.2, 0.1])
    assert Screening(odds=9).apply(chances, np.zeros(3, bool)).tolist() == chances.tolist()


def test_a_flat_disc_is_cleared_only_under_the_limit_and_over_the_threshold():
    chances = [0.97, 0.02, 0.01]
    assert decide(chances, clear_below=0.04).triage == "routine"
    assert decide(chances, clear_below=0.02).triage == "review"
    assert decide(chances, clear_below=0.04, threshold=0.98).triage == "review"


def test_the_limit_for_clearing_does_not_hold_back_an_alarm():
    assert decide([0.02, 0.97, 0.01], clear_below=0.001).status == "ok"


def test_higher_odds_turn_a_doubt_into_an_alarm():
    chances = [0.7, 0.25, 0.05]
    assert [decide(chances, odds=odds).label for odds in (1, 4)] == ["no_swelling", "edema"]


def test_lost_detail_sends_a_flat_disc_to_review_and_then_for_a_retake():
    triages = [decide([0.99, 0.005, 0.005], lost=lost).triage for lost in (0.1, 0.4, 0.7, np.nan)]
    assert triages[:3] == ["routine", "review", "retake"] and triages[3] != "routine"


@pytest.mark.parametrize("obstacle", Obstacle)
def test_an_unclear_picture_is_cleared_only_if_plainly_flat_and_nothing_fakes_a_margin(obstacle):
    def triage(harm, lost=0.25, share=0.1):
        limits = {"clear_below": 0.05, "unclear_share": share}
        return decide([1 - harm, harm / 2, harm / 2], lost=lost, obstacle=obstacle, **limits).triage

    can_fake = obstacle in (Obstacle.BANDING, Obstacle.COVER)
    assert triage(0.004) == ("review" if can_fake else "routine")
    assert triage(0.006) == triage(1e-9, share=0) == triage(1e-9, lost=0.35) == "review"
    assert triage(0.004, lost=0.7) == "retake"


def test_swelling_that_shows_through_a_poor_picture_is_still_urgent():
    assert decide([0.03, 0.95, 0.02], lost=0.9).triage == "urgent"
    assert decide([0.4, 0.55, 0.05], lost=0.9).triage == "retake"


def test_each_obstacle_has_its_own_advice():
    reasons = {one: decide([0.99, 0.005, 0.005], lost=0.4, obstacle=one).reason for one in Obstacle}
    assert len(set(reasons.values())) == len(Obstacle)
    assert "refocus" in reasons[Obstacle.BLUR] and "Glare" in reasons[Obstacle.GLARE]


def test_the_bundled_model_notices_blur_but_passes_a_crisp_disc_in_mild_haze(predictor, retina):
    assert "refocus" in predictor.predict(cv2.GaussianBlur(retina, (0, 0), 4)).reason
    veil = np.array([190, 130, 110]) * (retina[..., :1] > 20)
    assert predictor.predict((0.45 * retina + 0.55 * veil).astype(np.uint8)).triage == "routine"


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_photograph_keeps_its_triage(predictor, retina, turns):
    assert predictor.predict(np.rot90(retina, turns)).triage == "routine"


def test_the_heat_map_is_fine_and_hottest_on_the_disc(predictor, retina):
    heat = predictor.examine(retina).heat
    assert heat.shape == (16, 16)
    hottest = np.unravel_index(heat.argmax(), heat.shape)
    assert np.hypot(*np.subtract(hottest, 7.5)) < 16 / 2.2 * 0.6
