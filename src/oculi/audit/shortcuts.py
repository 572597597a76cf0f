"""How well the label can be told from what is not the disease."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.datasets.splits import assign_folds

FOLDS = 5
MOST_TRAINING_CASES = 4000


@dataclass(frozen=True, kw_only=True)
class Shortcut:
    """How well one cue, such as colour, predicts the label by itself."""

    cue: str
    cases: int
    balanced_accuracy: float
    """The mean of the classes' recalls, cross-validated."""
    chance: float
    accuracy: float
    majority: float
    """The accuracy of always giving the commonest label."""
    found: bool
    """Above chance by a tenth of the way to perfect, and by three standard errors."""


def measure_shortcut(cue: str, cases: list[Case], features: Floats) -> Shortcut | None:
    """Cross-validate a random forest on `features`, (cases, features), with patients kept whole.

    Classes with fewer patients than folds are left out. None if that leaves fewer than two.

        shortcut = measure_shortcut("age", cases, ages[:, None])
    """
    labelled_patients = {(case.label, case.patient) for case in cases if case.label}
    patients = Counter(label for label, _ in labelled_patients)
    class_sizes = {label: count for label, count in patients.items() if count >= FOLDS}
    if len(class_sizes) < 2:
        return None
    kept = [index for index, case in enumerate(cases) if case.label in class_sizes]
    cases = [cases[index] for index in kept]
    labels = np.unique_inverse([case.label or "" for case in cases]).inverse_indices
    predicted = _predict_out_of_fold(cases, features[kept], labels)
    score = float(balanced_accuracy_score(labels, predicted))
    chance = 1 / len(class_sizes)
    recall_variances = (chance * (1 - chance) / count for count in class_sizes.values())
    standard_error = chance * math.sqrt(sum(recall_variances))
    return Shortcut(
        cue=cue,
        cases=len(cases),
        balanced_accuracy=round(score, 4),
        chance=round(chance, 4),
        accuracy=round(float(accuracy_score(labels, predicted)), 4),
        majority=round(float(np.bincount(labels).max() / len(labels)), 4),
        found=score - chance > max(0.1 * (1 - chance), 3 * standard_error),
    )


def _predict_out_of_fold(cases: list[Case], features: Floats, labels: Floats) -> Floats:
    if not np.ptp(features, axis=0).any():  # a cue that never varies tells nothing
        return np.full_like(labels, np.bincount(labels).argmax())
    folds = []
    for fold in assign_folds(cases, FOLDS, seed=0):
        is_held_out = np.array([case.split == "val" for case in fold])
        training = np.random.default_rng(0).permutation(np.flatnonzero(~is_held_out))
        folds.append((training[:MOST_TRAINING_CASES], np.flatnonzero(is_held_out)))
    forest = RandomForestClassifier(50, min_samples_leaf=2, class_weight="balanced", random_state=0)
    return cross_val_predict(forest, features, labels, cv=folds)
