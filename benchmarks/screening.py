"""Run the whole product on each site's photographs, and on whole patients.

    python -m benchmarks.screening DATA [--model DIR] [--split val|test]

Choose on `val`; `test` is for the model card. "Cleared" and "passed" mean the triage `routine`.
RFMiD 2.0 and STARE have no split, and are scored only for a model that did not learn from them:
see recipes/disc-edema-sibling.toml.
"""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.stats import beta

import oculi
from benchmarks.counting import (
    EDEMA,
    FLAT,
    PSEUDO,
    is_cleared,
    is_edema,
    parse_options,
    print_count,
    print_heading,
)
from oculi import Record
from oculi.core.case import Case
from oculi.datasets.manifest import read_manifest

SPECIFICITY = 0.989
"""BONSAI's, on photographs from an emergency department."""

Answers = list[tuple[Case, Record]]


class Benchmark:
    def __init__(self, data: Path, predictor: oculi.Predictor, split: str) -> None:
        self.data = data
        self.predictor = predictor
        self.split = split

    def answer(self, folder: str) -> Answers:
        cases = read_manifest(self.data / folder / "manifest.csv")
        cases = [case for case in cases if case.split in (self.split, None)]
        records = self.predictor.predict_many(case.image for case in cases)
        return list(zip(cases, records, strict=True))

    def has_learnt(self, name: str) -> bool:
        return any(name in credit.name for credit in self.predictor.spec.data)

    def kim(self) -> None:
        answers = self.answer("kim")
        print_count("Kim: plain accuracy", (case.label == one.label for case, one in answers))
        count_swollen("Kim", labelled(answers, EDEMA))
        print_count("Kim: pseudopapilledema cleared", map(is_cleared, labelled(answers, PSEUDO)))
        count_flat("Kim", labelled(answers, FLAT))

    def odir(self) -> None:
        answers = self.answer("odir")
        count_flat("ODIR", labelled(answers, FLAT))
        others = [record for case, record in answers if case.label is None]
        print_count("ODIR: eyes with other findings called edema", map(is_edema, others))
        myelinated = with_finding(answers, "myelinated")
        print_count("ODIR: myelinated fibres called edema", map(is_edema, myelinated))

        patients = grouped(answers, lambda case: case.patient)
        healthy = [
            [record for _, record in eyes]
            for eyes in patients
            if [case.columns["findings"] for case, _ in eyes] == ["normal fundus"] * 2
        ]
        is_graded = [all(record.label for record in eyes) for eyes in healthy]
        graded = [eyes for eyes, keep in zip(healthy, is_graded, strict=True) if keep]
        print_count("ODIR: healthy patients with both eyes graded", is_graded)
        print_count("ODIR: of those, both routine", (all(map(is_cleared, e)) for e in graded))
        print_count("ODIR: of those, urgent", (any(map(is_edema, eyes)) for eyes in graded))

    def never_trained_on(self) -> None:
        """Nobody labelled these discs for swelling. They are taken to be flat."""
        count_flat("fundus-oct", [record for _, record in self.answer("fundus-oct")])
        answers = self.answer("ridb")
        count_flat("RIDB", [record for _, record in answers])
        eyes = grouped(answers, lambda case: (case.patient, case.eye))
        steady = (len({record.triage for _, record in shots}) == 1 for shots in eyes)
        print_count("RIDB: eyes with one triage over all five shots", steady)

    def rfmid(self) -> None:
        answers = self.answer("rfmid2")
        swollen = labelled(answers, EDEMA)
        flat = labelled(answers, FLAT)
        count_swollen("RFMiD 2", swollen)
        count_flat("RFMiD 2", flat)
        others = labelled(answers, None)
        print_count("RFMiD 2: eyes with other findings called edema", map(is_edema, others))

        limit = np.quantile(self.chances(flat), SPECIFICITY, method="higher")
        found = self.chances(swollen) > limit
        print_count(f"RFMiD 2: edema found at {SPECIFICITY:.1%} specificity", found)
        cleared = sum(map(is_cleared, swollen))
        bound = beta.ppf(0.95, cleared + 1, len(swollen) - cleared)
        lowest = np.sort(self.chances([record for record in swollen if record.label]))[:4]
        print(f"\nWith 95% confidence, under {bound:.1%} of such swollen discs are cleared.")
        print(f"Their lowest chances of being raised: {lowest.round(3).tolist()}\n")

    def stare(self) -> None:
        answers = self.answer("stare")
        count_flat("STARE", labelled(answers, FLAT))
        myelinated = with_finding(answers, "Myelinated")
        print_count("STARE: myelinated fibres called edema", map(is_edema, myelinated))

    def chances(self, records: list[Record]) -> np.ndarray:
        """Of a raised disc. An ungradable picture raises no alarm, so it gets 0."""
        spec = self.predictor.spec
        return np.array([spec.chance_of_harm(record.probabilities or {}) for record in records])


def labelled(answers: Answers, label: str | None) -> list[Record]:
    return [record for case, record in answers if case.label == label]


def with_finding(answers: Answers, word: str) -> list[Record]:
    return [record for case, record in answers if word in case.columns["findings"]]


def grouped(answers: Answers, key: Callable[[Case], object]) -> list[Answers]:
    groups = defaultdict(list)
    for case, record in answers:
        groups[key(case)].append((case, record))
    return list(groups.values())


def count_swollen(site: str, records: list[Record]) -> None:
    for label in (EDEMA, PSEUDO, None):
        name = f"{site}: edema called {label or 'ungradable'}"
        print_count(name, (record.label == label for record in records))
    print_count(f"{site}: edema cleared", map(is_cleared, records))


def count_flat(site: str, records: list[Record]) -> None:
    print_count(f"{site}: flat discs passed", map(is_cleared, records))
    print_count(f"{site}: flat discs called edema", map(is_edema, records))
    print_count(f"{site}: flat discs ungradable", (record.label is None for record in records))


def main() -> None:
    options = parse_options(__doc__)
    predictor = oculi.load(options.model, locator=options.locator)
    benchmark = Benchmark(options.data, predictor, options.split)
    print_heading()
    benchmark.kim()
    benchmark.odir()
    benchmark.never_trained_on()
    if not benchmark.has_learnt("STARE"):
        benchmark.stare()
    if not benchmark.has_learnt("RFMiD"):
        benchmark.rfmid()


if __name__ == "__main__":
    main()
