from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from oculi.evaluation.analysis import Targets
from oculi.evaluation.bootstrap import estimate_share
from oculi.evaluation.comparison import compare
from oculi.evaluation.curves import calibration_curve, review_curve
from oculi.evaluation.intervals import at_prevalence, resample, score
from oculi.evaluation.operating_points import at_sensitivity, at_specificity
from oculi.evaluation.outcomes import Outcomes
from oculi.evaluation.probabilities import Ranking
from oculi.reports.evaluation_wording import OVERALL, number

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


def outcomes_of(truth, probabilities, *, patient=None):
    """A row of zeros is a case that was not graded."""
    probabilities = np.asarray(probabilities, float)
    count = probabilities.shape[1]
    answer = np.where(probabilities.any(1), probabilities.argmax(1), count)
    patient = np.arange(len(truth)) if patient is None else np.asarray(patient)
    return Outcomes(
        classes=list("abcdef"[:count]),
        truth=np.asarray(truth),
        answer=answer,
        probabilities=probabilities,
        confident=probabilities.max(1) > 0.9,
        triage=np.ones(len(truth), int),
        patient=patient,
        is_ordered=True,
    )


def from_matrix(matrix):
    """A column past the last class counts cases that were not graded."""
    truth, answer = np.array(
        [cell for cell, count in np.ndenumerate(matrix) for _ in range(count)]
    ).T
    return outcomes_of(truth, np.eye(len(matrix) + 1, len(matrix))[answer])


def random_outcomes(seed, size, count):
    """Twentieths, so that many scores tie."""
    random = np.random.default_rng(seed)
    truth = random.permutation(np.r_[np.arange(count), random.integers(count, size=size)])
    votes = [
        random.multinomial(20, random.dirichlet(0.7 + (np.arange(count) == each))) for each in truth
    ]
    return outcomes_of(truth, np.array(votes) / 20)


def values(estimates):
    return {name: estimate.value for name, estimate in estimates.items()}


def test_the_confusion_matrix_gives_table_2_of_the_wha_net_paper():
    scores = score(from_matrix([[90, 0, 0], [0, 45, 4], [0, 2, 40]]))
    names = ("one_vs_rest_accuracy", "precision", "recall", "specificity")
    means = ("mean_one_vs_rest_accuracy", "macro_precision", "macro_recall", "macro_specificity")
    table = [[round(own[name].value, 4) for name in names] for own in scores.by_class.values()]
    assert table == [
        [1.0, 1.0, 1.0, 1.0],
        [0.9669, 0.9574, 0.9184, 0.9848],
        [0.9669, 0.9091, 0.9524, 0.9712],
    ]
    # The paper's averages are of its rounded rows: the exact mean specificity is 0.985357.
    averages = [0.9779, 0.9555, 0.9569, 0.9853]
    assert np.mean(table, axis=0).round(4).tolist() == averages
    assert [scores.overall[name].value for name in means] == pytest.approx(averages, abs=6e-5)
    assert scores.overall["accuracy_graded"].value == 175 / 181
    assert scores.overall.keys() == OVERALL.keys()


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(0, 60), st.integers(2, 5))
def test_metrics_equal_scikit_learns(seed, size, count):
    outcomes = random_outcomes(seed, size, count)
    truth, answer, chances = outcomes.truth, outcomes.answer, outcomes.probabilities
    members = np.eye(count)[truth]
    expected = {
        "accuracy_graded": metrics.accuracy_score(truth, answer),
        "quadratic_kappa": metrics.cohen_kappa_score(truth, answer, weights="quadratic"),
        "macro_auc": metrics.roc_auc_score(members, chances),
        "macro_average_precision": metrics.average_precision_score(members, chances),
        "brier_score": metrics.mean_squared_error(members, chances) * count,
        "log_loss": metrics.log_loss(truth, chances.clip(1e-6)),
    }
    for kind in ("macro", "weighted"):
        found = metrics.precision_recall_fscore_support(
            truth, answer, average=kind, zero_division=0
        )
        expected |= {
            f"{kind}_{name}": value
            for name, value in zip(("precision", "recall", "f1"), found, strict=False)
        }
    ours = values(score(outcomes).overall)
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 10**6))
def test_weights_act_as_repeated_cases(seed):
    outcomes = random_outcomes(seed, 30, 2)
    is_member, scores = outcomes.truth == 1, outcomes.probabilities[:, 1]
    weights = np.random.default_rng(seed).integers(0, 4, len(outcomes))
    repeated = is_member.repeat(weights), scores.repeat(weights)
    expected = metrics.roc_auc_score(*repeated), metrics.average_precision_score(*repeated)
    found = Ranking(scores, is_member).scores(weights[:, None].astype(float), Targets())
    assert (found["auc"][0], found["average_precision"][0]) == pytest.approx(expected)


def test_kappa_needs_an_order_unless_there_are_two_classes():
    three, two = (replace(random_outcomes(0, 40, count), is_ordered=False) for count in (3, 2))
    assert score(three).overall["quadratic_kappa"].value is None
    assert score(two).overall["quadratic_kappa"].value == pytest.approx(
        metrics.cohen_kappa_score(two.truth, two.answer)
    )


def test_a_share_alone_gets_the_interval_that_the_report_gives_it():
    outcomes = replace(random_outcomes(1, 57, 3), patient=np.arange(30).repeat(2))
    alone = estimate_share(outcomes.correct, outcomes.patient)
    assert alone == score(outcomes).overall["accuracy_all_cases"]


@given(st.integers(0, 10**6), st.sampled_from([0.5, 0.8, 0.95, 1]))
def test_operating_points_are_the_best_of_all_thresholds(seed, least):
    outcomes = random_outcomes(seed, 30, 2)
    is_positive, scores = outcomes.truth == 1, outcomes.probabilities[:, 1]
    points = [
        ((scores[is_positive] >= cut).mean(), (scores[~is_positive] < cut).mean())
        for cut in [*scores, 2]
    ]
    assert at_specificity(is_positive, scores, least).sensitivity == pytest.approx(
        max(found for found, spared in points if spared >= least)
    )
    chosen = at_sensitivity(is_positive, scores, least)
    assert chosen.specificity == pytest.approx(
        max(spared for found, spared in points if found >= least)
    )
    assert (scores[is_positive] >= chosen.threshold).mean() == pytest.approx(chosen.sensitivity)


@given(st.integers(0, 10**6), st.sampled_from([0.5, 0.8, 0.95, 1]))
def test_each_resample_is_read_at_the_targets_as_its_repeated_cases_are(seed, least):
    outcomes = random_outcomes(seed, 30, 2)
    is_positive, scores = outcomes.truth == 1, outcomes.probabilities[:, 1]
    weights = np.random.default_rng(seed).integers(0, 4, len(outcomes))
    repeated = is_positive.repeat(weights), scores.repeat(weights)
    targets = Targets(sensitivity=least, specificity=least)
    found = Ranking(scores, is_positive).scores(weights[:, None].astype(float), targets)
    assert found["sensitivity_at_specificity"] == pytest.approx(
        at_specificity(*repeated, least).sensitivity
    )
    assert found["specificity_at_sensitivity"] == pytest.approx(
        at_sensitivity(*repeated, least).specificity
    )


def test_predictive_values_equal_those_of_a_sample_with_that_prevalence():
    balanced = score(from_matrix([[45, 5], [10, 40]])).by_class["b"]
    rare = score(from_matrix([[405, 45], [10, 40]])).by_class["b"]
    found = at_prevalence(balanced, 0.1)
    for name in ("precision", "negative_predictive_value"):
        estimate = found[f"{name}_at_prevalence"]
        assert estimate.low < estimate.value == pytest.approx(rare[name].value)
    perfect = at_prevalence(score(from_matrix([[50, 0], [0, 50]])).by_class["b"], 0.01)
    assert perfect["precision_at_prevalence"].low < 0.2  # 50 controls cannot vouch for screening


def test_cases_not_graded_count_as_wrong_only_where_the_name_says_so():
    scores = score(from_matrix([[6, 0, 1], [1, 2, 2]]))
    overall, second = values(scores.overall), values(scores.by_class["b"])
    assert (overall["accuracy_graded"], overall["accuracy_all_cases"]) == (8 / 9, 8 / 12)
    assert overall["share_not_graded"] == 3 / 12
    assert (second["recall"], second["recall_all_cases"], second["confident_miss_rate"]) == (
        2 / 3,
        2 / 5,
        1 / 5,
    )
    assert second["negative_predictive_value"] == 6 / 7


def test_what_cannot_be_computed_is_undefined_and_not_zero():
    absent = score(from_matrix([[3, 1, 0], [0, 4, 0], [0, 0, 0]]))
    assert absent.by_class["c"]["recall"].value is None
    assert absent.overall["macro_recall"].value == 7 / 8
    assert score(from_matrix([[3, 1], [0, 0]])).overall["macro_auc"].value is None
    defined = values(score(from_matrix([[0, 0, 1], [0, 0, 0]])).overall)
    assert {name for name, value in defined.items() if value is not None} == {
        "accuracy_all_cases",
        "share_review",
        "share_not_graded",
    }


def test_copies_of_a_patients_picture_do_not_narrow_an_interval():
    once = random_outcomes(0, 60, 3)
    copies = once[np.arange(len(once)).repeat(9)]
    strangers = replace(copies, patient=np.arange(len(copies)))
    widths = [np.std(resample(each)["macro_auc"]) for each in (once, copies, strangers)]
    assert widths[1] == pytest.approx(widths[0])
    assert widths[2] == pytest.approx(widths[0] / 3, rel=0.15)


def test_intervals_cover_the_truth_when_a_patients_eyes_are_alike():
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):
        is_right = random.random((50, 4)) < random.beta(0.8, 0.2, (50, 1))  # on average, 0.8
        outcomes = outcomes_of(
            np.ones(200, int), np.eye(2)[is_right.ravel() * 1], patient=np.arange(50).repeat(4)
        )
        estimate = score(outcomes).overall["accuracy_graded"]
        covered += estimate.low <= 0.8 <= estimate.high
    assert covered >= 90


def test_a_perfect_score_is_not_certain():
    eyes = replace(from_matrix([[10, 0], [0, 10]]), patient=np.arange(10).repeat(2))
    overall = score(eyes).overall
    assert overall["accuracy_graded"].low == pytest.approx(
        binomtest(10, 10).proportion_ci(method="wilson").low
    )
    assert (overall["macro_auc"].value, overall["macro_auc"].low) == (1, None)


def test_pairing_finds_a_small_steady_gain():
    worse, better = from_matrix([[50, 50], [0, 100]]), from_matrix([[58, 42], [0, 100]])
    assert (
        score(better).overall["accuracy_graded"].low < score(worse).overall["accuracy_graded"].value
    )
    comparison = compare(better, worse)
    gain = comparison.differences["accuracy_graded"]
    assert (comparison.only_model_right, comparison.only_reference_right) == (8, 0)
    assert comparison.by_class["a"]["recall"].value == pytest.approx(0.08)
    assert (gain.low, gain.value, gain.high) == pytest.approx((0.015, 0.04, 0.07), abs=0.006)


def test_refusing_the_hard_cases_gains_nothing_in_a_comparison():
    differences = compare(
        from_matrix([[6, 0, 4], [0, 10, 0]]), from_matrix([[8, 2], [0, 10]])
    ).differences
    assert differences["accuracy_graded"].value == 0
    assert differences["accuracy_all_cases"].value == pytest.approx(-0.1)


def test_curves_and_calibration_on_a_worked_example():
    outcomes = outcomes_of(
        [0, 0, 1, 0, 1], [[0.95, 0.05], [0.75, 0.25], [0.75, 0.25], [0.35, 0.65], [0, 0]]
    )
    assert np.array(review_curve(outcomes)) == pytest.approx(
        np.array([[0.8, 0.4, 0.2], [1, 2 / 3, 1 / 2]])
    )
    points = np.array(calibration_curve(outcomes[outcomes.graded], 0))
    assert points == pytest.approx(np.array([[0.35, 0.75, 0.95], [1, 0.5, 1], [1, 2, 1]]))
    assert score(outcomes).overall["expected_calibration_error"].value == pytest.approx(
        (0.05 + 0.5 + 0.65) / 4
    )


def test_one_error_is_never_rounded_away():
    assert [number(share, "recall") for share in (0, 1e-5, 0.99999, 1)] == [
        "0.0%",
        "0.1%",
        "99.9%",
        "100.0%",
    ]
