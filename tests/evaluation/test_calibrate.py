"""`oculi calibrate`: limits that hold their promise, and are loosened only on evidence."""

import json

import numpy as np
import pytest
from commands import run_oculi, without
from eyes import drawn_eye, encode
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import oculi
from oculi.core.triage import Triage
from oculi.evaluation.site_limits import SiteLimits, fit_clearing, misses_allowed
from oculi.evaluation.workload import forecast

chances = st.floats(0.001, 0.999)


@given(st.integers(1, 3000), st.sampled_from([0.8, 0.95, 0.99]))
def test_the_misses_allowed_are_those_of_scipys_exact_bound(patients, sensitivity):
    def holds(misses):
        test = binomtest(patients - misses, patients, alternative="greater")
        return test.proportion_ci(0.95).low >= sensitivity

    misses = misses_allowed(patients, sensitivity)
    assert not holds(0) if misses is None else holds(misses) and not holds(misses + 1)


def test_a_fitted_limit_keeps_its_promise_for_nineteen_sites_in_twenty():
    sites = np.random.default_rng(0).random((2000, 100))  # a limit then equals its miss rate
    limits = [fit_clearing(site, sensitivity=0.9, present=0.01, may_loosen=True) for site in sites]
    assert 0.005 < np.mean(np.array(limits) > 0.1) < 0.05


@given(st.lists(chances, max_size=58), st.floats(0, 0.5))
def test_too_few_patients_never_loosen_the_limit(scores, present):
    limit = fit_clearing(scores, sensitivity=0.95, present=present, may_loosen=True)
    assert limit <= present
    assert sum(score < limit for score in scores) <= 0.05 * len(scores)


@given(st.lists(st.floats(-6, 6), min_size=3, max_size=3))
def test_moving_the_odds_leaves_the_same_photographs_cleared(predictor, logits):
    def harm(spec):
        return 1 - spec.probabilities(np.array(logits))[0]

    moved = SiteLimits(clear_below=0.1, call_from=0.2).apply(predictor.spec)
    assert (harm(moved) < SiteLimits.of(moved).clear_below) == (harm(predictor.spec) < 0.1)
    assert (harm(moved) > 0.5) == (harm(predictor.spec) > 0.2)


def test_a_forecast_weighs_each_group_by_the_prevalence():
    affected = [Triage.URGENT] * 3 + [Triage.ROUTINE]
    others = [Triage.ROUTINE] * 8 + [Triage.REVIEW, Triage.URGENT]
    counts = forecast(affected, others, prevalence=0.02)
    expected = {"urgent": 15 + 98, "review": 98, "retake": 0, "routine": 5 + 784, "missed": 5}
    assert {name: count.value for name, count in counts.items()} == pytest.approx(expected)
    interval = binomtest(1, 4).proportion_ci(method="wilson")
    assert (counts["missed"].low, counts["missed"].high) == pytest.approx(20 * np.array(interval))


@pytest.fixture(scope="module")
def site(tmp_path_factory, retina):
    """Four healthy patients, and five with a swollen disc."""
    folder = tmp_path_factory.mktemp("site")
    pictures = {
        "no_swelling": [np.roll(retina, 9 * shift, axis=0) for shift in range(4)],
        "edema": [drawn_eye("edema", seed=seed) for seed in range(5)],
    }
    for label, eyes in pictures.items():
        (folder / "all" / label).mkdir(parents=True)
        for number, eye in enumerate(eyes):
            (folder / "all" / label / f"{number}.jpg").write_bytes(encode(eye))
    rows = "".join(f"all/no_swelling/{number}.jpg,Normal\n" for number in range(4))
    (folder / "flat.csv").write_text("image,label\n" + rows)
    return folder


def calibrate(data, out, *options):
    heavy = without("torch", "scipy", "sklearn", "matplotlib")
    printed = run_oculi("calibrate", data, "--out", out, *options, before=heavy).stdout
    return printed, json.loads((out / "calibration.json").read_text())


def test_a_site_with_only_flat_discs_gets_its_workload_and_the_same_limits(site, predictor, retina):
    printed, figures = calibrate(site / "flat.csv", site / "out", "--prevalence", "0.02")
    assert "Too few" in printed
    assert "Too few" in (site / "out/report.html").read_text()
    assert figures["limits"]["after"] == figures["limits"]["before"]
    after = figures["per_1000_patients"]["after"]
    assert after["routine"]["value"] == pytest.approx(980)
    assert after["missed"] == {"value": None, "low": 0, "high": 20}
    record = oculi.load(site / "out/model").predict(retina)
    assert record.probabilities == predictor.predict(retina).probabilities


def test_enough_swollen_discs_set_a_limit_that_the_written_model_uses(site, tmp_path):
    _, figures = calibrate(site / "all", tmp_path, "--sensitivity", "0.5")
    assert figures["is_supported"]
    limits = figures["limits"]
    assert limits["after"]["clear_below"] > limits["before"]["clear_below"]
    calibrated = oculi.load(tmp_path / "model")
    assert calibrated.model_id == figures["model"] != figures["base_model"]
    swollen = calibrated.predict_many(sorted((site / "all/edema").iterdir()))
    assert "routine" not in [record.triage for record in swollen]


def test_a_sensitivity_in_percent_is_refused(site, tmp_path):
    arguments = ("calibrate", site / "all", "--out", tmp_path, "--sensitivity", "95")
    assert "0.95" in run_oculi(*arguments, status=2).stderr
