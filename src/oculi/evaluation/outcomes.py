"""One model's answers beside the truth, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculi.core.case import Case
from oculi.core.record import Record

Array = NDArray[Any]


@dataclass(frozen=True)
class Outcomes:
    """Each array has one row for each case. Classes are given by their place in `classes`."""

    classes: list[str]
    truth: Array
    answer: Array
    """`len(classes)` where the case was ungradable or unreadable."""
    probabilities: Array
    confident: Array
    """Whether the status was `ok`."""
    patient: Array
    """Equal numbers for one patient's cases."""

    @classmethod
    def of(cls, cases: Sequence[Case], records: Sequence[Record], classes: list[str]) -> "Outcomes":
        """A case with no patient counts as a patient of its own."""
        place: dict[str | None, int] = {name: index for index, name in enumerate(classes)}
        patients: dict[str | int, int] = {}
        return cls(
            classes,
            truth=np.array([place[case.label] for case in cases], int),
            answer=np.array(
                [place[record.label] if record.label else len(classes) for record in records], int
            ),
            probabilities=np.array(
                [
                    [(item.probabilities or {}).get(name, 0.0) for name in classes]
                    for item in records
                ]
            ),
            confident=np.array([record.status == "ok" for record in records], bool),
            patient=np.array(
                [
                    patients.setdefault(case.patient or row, len(patients))
                    for row, case in enumerate(cases)
                ]
            ),
        )

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Array) -> "Outcomes":
        arrays = ("truth", "answer", "probabilities", "confident", "patient")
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
    def table_shape(self) -> tuple[int, int, int]:
        """Truth, answer (with a last column for none), and whether it was confident."""
        return len(self.classes), len(self.classes) + 1, 2

    @property
    def cell(self) -> Array:
        """Each case's place in the flattened table."""
        return np.ravel_multi_index(
            (self.truth, self.answer, self.confident.astype(int)), self.table_shape
        )

    @property
    def table(self) -> Array:
        return np.bincount(self.cell, minlength=np.prod(self.table_shape)).reshape(self.table_shape)
