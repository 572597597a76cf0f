"""Every metric of one model, each with a 95% interval."""

from dataclasses import astuple, dataclass

import numpy as np

from oculi.evaluation import metrics
from oculi.evaluation.analysis import USUAL_TARGETS, Targets
from oculi.evaluation.bootstrap import Bootstrap, Estimate, percentile_estimate, widen_share
from oculi.evaluation.operating_points import predictive_values
from oculi.evaluation.outcomes import Array, Outcomes
from oculi.evaluation.probabilities import Ranking, Reliability


@dataclass(frozen=True)
class Scores:
    """The metrics of one model on one set of cases, under their names in `metrics.json`."""

    cases: int
    patients: int
    graded: int
    overall: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]


def score(outcomes: Outcomes, targets: Targets = USUAL_TARGETS) -> Scores:
    """Measure a model's answers.

    Example:
        scores = score(Outcomes.of(cases, records, predictor.spec.classes))
        print(scores.overall["accuracy_graded"].low)
    """
    resampled = resample(outcomes, targets)
    answers = outcomes.answer_table.counts()
    triages = outcomes.triage_table.counts()
    shares = metrics.overall_shares(answers) | metrics.class_shares(answers, triages)
    out_of = {name: share.whole for name, share in shares.items()}
    out_of["sensitivity_at_specificity"] = out_of["recall"]
    out_of["specificity_at_sensitivity"] = out_of["specificity"]
    cases_per_patient = len(outcomes) / outcomes.patients

    def estimate(name: str, *class_index: int) -> Estimate:
        plain = percentile_estimate(resampled[name].T[class_index])
        if name not in out_of:
            return plain
        size = int(out_of[name][class_index])
        return widen_share(plain, size, cases_per_patient=cases_per_patient)

    of_classes = [name for name, values in resampled.items() if values.ndim == 2]
    return Scores(
        cases=len(outcomes),
        patients=outcomes.patients,
        graded=int(outcomes.graded.sum()),
        overall={name: estimate(name) for name in resampled if name not in of_classes},
        by_class={
            label: {name: estimate(name, index) for name in of_classes}
            for index, label in enumerate(outcomes.classes)
        },
    )


def at_prevalence(of_class: dict[str, Estimate], prevalence: float) -> dict[str, Estimate]:
    """A class's predictive values in a population where it has this prevalence.

    Both rise with sensitivity and with specificity, so the low ends of those two intervals give
    the low end, and likewise the high. That errs on the wide side, even after no false alarm.
    """
    names = ("precision_at_prevalence", "negative_predictive_value_at_prevalence")
    sensitivity, specificity = (astuple(of_class[name])[:3] for name in ("recall", "specificity"))
    if None in sensitivity + specificity:
        return dict.fromkeys(names, Estimate(None))
    # (value, low or high; positive or negative)
    values = np.array(list(map(predictive_values, sensitivity, specificity, [prevalence] * 3)))
    return {
        name: Estimate(*ends.tolist()) if np.isfinite(ends).all() else Estimate(None)
        for name, ends in zip(names, values.T, strict=True)
    }


def resample(outcomes: Outcomes, targets: Targets = USUAL_TARGETS) -> dict[str, Array]:
    """Each metric on the cases as they are, and then on each resample of their patients.

    An overall metric is (1 + resamples,), and one of each class is (1 + resamples, classes). The
    draws depend on the patients alone, so two models' values are paired.
    """
    bootstrap = Bootstrap(outcomes.patient)
    answer_table = outcomes.answer_table
    triage_table = outcomes.triage_table
    answers_by_patient = bootstrap.by_patient(answer_table)
    triages_by_patient = bootstrap.by_patient(triage_table)

    graded = outcomes[outcomes.graded]
    graded_patients = bootstrap.patient_of_case[outcomes.graded]
    reliability = Reliability(graded)
    rankings = [
        Ranking(chances, graded.truth == index)
        for index, chances in enumerate(graded.probabilities.T)
    ]

    def measure(drawn: Array) -> dict[str, Array]:
        answers = (answers_by_patient @ drawn).T.reshape(-1, *answer_table.shape)
        triages = (triages_by_patient @ drawn).T.reshape(-1, *triage_table.shape)
        confusion = answers.sum(-1)[..., :-1]  # (resamples, truth, answer)
        weights = drawn[graded_patients]  # (graded cases, resamples)

        shares = metrics.overall_shares(answers) | metrics.class_shares(answers, triages)
        values = {name: share.value for name, share in shares.items()}
        values["f1"] = metrics.f1_scores(confusion)
        values |= metrics.class_averages(confusion)
        values["quadratic_kappa"] = metrics.quadratic_kappa(
            confusion, is_ordered=outcomes.is_ordered
        )
        ranked = [ranking.scores(weights, targets) for ranking in rankings]
        for name in ranked[0]:
            values[name] = np.stack([of_class[name] for of_class in ranked], axis=-1)
        for name in ("auc", "average_precision"):
            values[f"macro_{name}"] = metrics.average(values[name], confusion.sum(-1) > 0)
        return values | reliability.scores(weights)

    batches = [measure(drawn) for drawn in bootstrap.draws(table_size=answer_table.size)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
