"""One model's answers beside the truth, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculi.core.case import Case
from oculi.core.record import Record
from oculi.core.triage import Triage

Array = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Each array has one row for each case. A class is given by its index in `classes`.

    outcomes = Outcomes.of(cases, records, predictor.spec.classes)
    accuracy = outcomes[outcomes.graded].correct.mean()
    """

    classes: list[str]
    truth: Array
    answer: Array
    """`len(classes)` where the case was ungradable or unreadable."""
    probabilities: Array
    """(cases, classes), with zeros where there is no answer."""
    confident: Array
    """Whether the status was `ok`."""
    triage: Array
    """As `Triage.rank` numbers it."""
    patient: Array
    """Equal numbers for one patient's cases."""
    is_ordered: bool = False
    """Whether `classes` is known to run from the least to the most severe."""

    @classmethod
    def of(
        cls,
        cases: Sequence[Case],
        records: Sequence[Record],
        classes: list[str],
        *,
        is_ordered: bool = False,
    ) -> "Outcomes":
        """Each case's label must be a class. A case with no patient is a patient of its own."""
        index_of = {name: index for index, name in enumerate([*classes, None])}
        chances = [record.probabilities or {} for record in records]
        patients = [case.patient or row for row, case in enumerate(cases)]
        number_of = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
        return cls(
            classes=classes,
            truth=np.array([index_of[case.label] for case in cases], int),
            answer=np.array([index_of[record.label] for record in records], int),
            probabilities=np.array([[row.get(name, 0.0) for name in classes] for row in chances]),
            confident=np.array([record.status == "ok" for record in records], bool),
            triage=np.array([record.triage.rank() for record in records], int),
            patient=np.array([number_of[patient] for patient in patients], int),
            is_ordered=is_ordered,
        )

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Array) -> "Outcomes":
        arrays = ("truth", "answer", "probabilities", "confident", "triage", "patient")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    @property
    def graded(self) -> Array:
        return self.answer < len(self.classes)

    @property
    def correct(self) -> Array:
        return self.answer == self.truth

    @property
    def confidence(self) -> Array:
        return self.probabilities.max(axis=1)

    @property
    def patients(self) -> int:
        return len(np.unique(self.patient))

    @property
    def answer_table(self) -> "CountTable":
        """(truth, answer, whether it was confident). The last answer is "none"."""
        count = len(self.classes)
        return CountTable((count, count + 1, 2), (self.truth, self.answer, self.confident * 1))

    @property
    def triage_table(self) -> "CountTable":
        """(truth, triage)."""
        return CountTable((len(self.classes), len(Triage)), (self.truth, self.triage))

    @property
    def confusion(self) -> Array:
        """Counts as (truth, answer), with a last column for cases that were not graded."""
        return self.answer_table.counts().sum(-1)


class CountTable:
    """A contingency table that remembers the cell of each case, so that it can be resampled."""

    def __init__(self, shape: tuple[int, ...], coordinates: tuple[Array, ...]) -> None:
        self.shape = shape
        self.size = int(np.prod(shape))
        self.cells = np.asarray(np.ravel_multi_index(coordinates, shape))  # (cases,)

    def counts(self) -> Array:
        return np.bincount(self.cells, minlength=self.size).reshape(self.shape)
