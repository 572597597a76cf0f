"""From a data set and models to an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from oculi.core.case import Case
from oculi.datasets.fingerprints import Seen
from oculi.evaluation.analysis import Analysis
from oculi.evaluation.answers import Progress, answer_cases
from oculi.evaluation.cohort import check_overlap, choose_rows
from oculi.evaluation.groups import choose_columns
from oculi.evaluation.labels import match_renames
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.results import Evaluation
from oculi.pipeline.predictor import Predictor


class Study:
    """Making one checks every choice against the data, so a wrong call is refused at once.

    Args:
        predictors: Each with the name by which the user gave it. The first is the reference.
        split: `train`, `val`, `test` or `all`, or None to choose the rows that are fair to score.
        renames: A class for each label that is not one, or "" to leave its cases out.
        order: The classes from least to most severe.
    """

    def __init__(
        self,
        rows: list[Case],
        predictors: Sequence[tuple[str, Predictor]],
        analysis: Analysis,
        *,
        split: str | None,
        renames: Mapping[str, str],
        order: Sequence[str] | None,
    ) -> None:
        renames = match_renames(renames, {row.label for row in rows if row.label})
        left_out = {label for label, name in renames.items() if not name}
        self._rows = rows
        self._is_split_named = split is not None
        self._cohort = choose_rows(rows, split, left_out=left_out)
        self._predictors = [predictor for _, predictor in predictors]
        self._models = [
            EvaluatedModel.of(name, predictor, self._cohort.cases, renames=renames, order=order)
            for name, predictor in predictors
        ]
        self._analysis = replace(
            analysis,
            columns=choose_columns(self._cohort.cases, analysis.columns),
            prevalence=self._models[0].match_prevalence(analysis.prevalence),
        )

    def run(self, *, progress: Progress | None = None) -> Evaluation:
        """Read every case with every model, and score the answers."""
        seen = [Seen.by(predictor.model) for predictor in self._predictors]
        cohort = check_overlap(self._cohort, self._rows, seen, leave_out=not self._is_split_named)
        answers = [
            answer_cases(predictor, cohort.cases, progress=progress)
            for predictor in self._predictors
        ]
        return Evaluation(cohort, self._models, answers, self._analysis)
