"""From a data set and models to an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.datasets.fingerprints import Seen
from oculi.evaluation.analysis import Analysis
from oculi.evaluation.answers import Answers, Progress, answer_cases
from oculi.evaluation.cohort import Cohort, Overlap, choose_rows, find_overlaps, mark_overlap
from oculi.evaluation.folds import Fold
from oculi.evaluation.groups import choose_columns
from oculi.evaluation.labels import match_renames
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.results import Evaluation
from oculi.pipeline.predictor import Examination


class Study:
    """Making one checks every choice against the data, so a wrong call is refused at once.

    Args:
        models: The name and the folds of each. The first is the reference.
        split: `train`, `val`, `test` or `all`, or None to choose the rows that are fair to score.
        renames: A class for each label that is not one, or "" to leave its cases out.
        order: The classes from least to most severe.
    """

    def __init__(
        self,
        rows: list[Case],
        models: Sequence[tuple[str, list[Fold]]],
        analysis: Analysis,
        *,
        split: str | None = None,
        renames: Mapping[str, str] | None = None,
        order: Sequence[str] | None = None,
    ) -> None:
        self._rows = rows
        self._folds = [folds for _, folds in models]
        cross_validated = [folds for folds in self._folds if len(folds) > 1]
        split = split or ("all" if cross_validated else None)
        self._is_split_named = split is not None

        renames = match_renames(renames or {}, {row.label for row in rows if row.label})
        left_out = {label for label, name in renames.items() if not name}
        self._cohort = choose_rows(rows, split, left_out=left_out)
        for folds in reversed(cross_validated):
            self._cohort = _keep_held_out(self._cohort, folds)

        cases = self._cohort.cases
        self._models = [
            EvaluatedModel.of(name, folds, cases, renames=renames, order=order)
            for name, folds in models
        ]
        self._analysis = replace(
            analysis,
            columns=choose_columns(cases, analysis.columns),
            prevalence=self._models[0].match_prevalence(analysis.prevalence),
        )

    def run(self, *, progress: Progress | None = None) -> Evaluation:
        """Read every case with every model, and score the answers."""
        overlaps = self._find_overlaps()
        cohort = mark_overlap(self._cohort, overlaps, leave_out=not self._is_split_named)
        answers = [_answer(folds, cohort.cases, progress) for folds in self._folds]
        return Evaluation(cohort, self._models, answers, self._analysis)

    def _find_overlaps(self) -> list[Overlap]:
        """For each model, what the fold that answers for each case has met of it."""
        cases = self._cohort.cases
        seen = [Seen.by(fold.model) for folds in self._folds for fold in folds]
        of_every_fold = iter(find_overlaps(cases, self._rows, seen))
        overlaps: list[Overlap] = []
        for folds in self._folds:
            own = [next(of_every_fold) for _ in folds]
            known = [overlap for overlap in own if overlap is not None]
            if len(known) < len(own):
                overlaps.append(None)
            else:
                overlaps.append(
                    [known[_fold_of(case, folds)][row] for row, case in enumerate(cases)]
                )
        return overlaps


def _keep_held_out(cohort: Cohort, folds: list[Fold]) -> Cohort:
    """Only the cases that a fold held out, each with that fold's name in the column `fold`."""
    cases = [
        replace(case, columns=case.columns | {"fold": folds[_fold_of(case, folds)].name})
        for case in cohort.cases
        if any(fold.answers_for(case) for fold in folds)
    ]
    if not cases:
        raise OculiError(
            "No fold held out any of these files. Give the data that the run was trained on, "
            "at the paths that it had then."
        )
    dropped = cohort.excluded.get("never_held_out", 0) + len(cohort.cases) - len(cases)
    return replace(cohort, cases=cases, excluded=cohort.excluded | {"never_held_out": dropped})


def _fold_of(case: Case, folds: list[Fold]) -> int:
    return next(index for index, fold in enumerate(folds) if fold.answers_for(case))


def _answer(folds: list[Fold], cases: list[Case], progress: Progress | None) -> Answers:
    """Each case's answer from the fold that held it out."""
    fold_of_row = [_fold_of(case, folds) for case in cases]
    records: dict[int, Record] = {}
    coded = 0
    for index in sorted(set(fold_of_row)):
        rows = [row for row, own in enumerate(fold_of_row) if own == index]
        answers = answer_cases(folds[index].load(), [cases[row] for row in rows], progress=progress)
        records.update(zip(rows, answers.records, strict=True))
        coded += answers.coded

    def examine(row: int) -> Examination:
        return folds[fold_of_row[row]].load().examine(replace(cases[row], patient=None))

    return Answers([records[row] for row in range(len(cases))], examine=examine, coded=coded)
