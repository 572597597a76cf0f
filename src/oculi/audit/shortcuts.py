"""How well the label can be told from what is not the disease."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from oculi.core.arrays import Floats
from oculi.core.case import Case
from oculi.datasets.splits import assign_folds

FOLDS = 5
MOST_TRAINING_CASES = 4000


@dataclass(frozen=True)
class Shortcut:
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
    """Fit a random forest to one row of `features` for each case. Each case has a patient and no split.

    Classes with fewer patients than folds are left out. None if that leaves fewer than two.
    """
    patients = Counter(
        label for label, _ in {(case.label, case.patient) for case in cases} if label
    )
    sizes = {label: count for label, count in patients.items() if count >= FOLDS}
    if len(sizes) < 2:
        return None
    kept = [index for index, case in enumerate(cases) if case.label in sizes]
    cases, features = [cases[index] for index in kept], features[kept]
    labels = np.unique([case.label or "" for case in cases], return_inverse=True)[1]
    guesses = np.full_like(labels, np.bincount(labels).argmax())
    for fold in assign_folds(cases, FOLDS, seed=0) if np.ptp(features, axis=0).any() else []:
        held_out = np.array([case.split == "val" for case in fold])
        training = np.random.default_rng(0).permutation(np.flatnonzero(~held_out))[
            :MOST_TRAINING_CASES
        ]
        forest = RandomForestClassifier(
            50, min_samples_leaf=2, class_weight="balanced", random_state=0
        )
        guesses[held_out] = forest.fit(features[training], labels[training]).predict(
            features[held_out]
        )
    score, chance = float(balanced_accuracy_score(labels, guesses)), 1 / len(sizes)
    error = chance * math.sqrt(sum(chance * (1 - chance) / count for count in sizes.values()))
    return Shortcut(
        cue=cue,
        cases=len(cases),
        balanced_accuracy=round(score, 4),
        chance=round(chance, 4),
        accuracy=round(float((guesses == labels).mean()), 4),
        majority=round(float(np.bincount(labels).max() / len(labels)), 4),
        found=score - chance > max(0.1 * (1 - chance), 3 * error),
    )
