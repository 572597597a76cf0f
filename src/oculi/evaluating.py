"""`oculi.evaluate`: the command of that name, for a notebook or a script."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from oculi.core.errors import OculiError
from oculi.datasets.loading import load_cases
from oculi.datasets.renaming import ColumnNames
from oculi.evaluation.analysis import Analysis, Targets, Unit
from oculi.evaluation.folds import open_folds
from oculi.evaluation.groups import renamed_column
from oculi.extras import needs_extra
from oculi.models.folder import DEFAULT_MODEL, ModelFolder

if TYPE_CHECKING:
    from oculi.evaluation.answers import Progress
    from oculi.reports.evaluation import EvaluationReport

Model = str | Path | ModelFolder


def evaluate(
    data: str | Path,
    model: Model | Sequence[Model] = DEFAULT_MODEL,
    *,
    out: str | Path | None = None,
    columns: ColumnNames | None = None,
    split: str | None = None,
    per: Unit = "picture",
    by: str | Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    order: Sequence[str] | None = None,
    sensitivity: float = 0.95,
    specificity: float = 0.95,
    prevalence: float | Mapping[str, float] | None = None,
    locator: str | Path | None = None,
    threshold: float | None = None,
    progress: "Progress | None" = None,
) -> "EvaluationReport":
    """Measure models on labelled data, with 95% intervals. It needs the `evaluate` extra.

    Args:
        data: A manifest with labels, or a folder that has a folder for each class.
        model: A bundled model's name or a model folder, or the `folds.json` of a cross-validated
            run. Several are compared with the first.
        out: A folder for the report. Without one, nothing is written.
        columns: The manifest's own headings, such as `{"image": "Foto"}`.
        split: `train`, `val`, `test` or `all`. By default, `test` if the data has it, or else the
            rows that no model was trained on.
        per: What counts as one case: a `picture`, an `eye` or a `patient`.
        by: Columns whose every value gets results of its own. `site` needs no naming.
        rename: For a label that is not a class, the class that it counts as, or "" to leave it out.
        order: The classes from least to most severe, if they are grades.
        sensitivity: Specificity is also given at this sensitivity.
        specificity: Sensitivity is also given at this specificity.
        prevalence: Predictive values are given for a population in which the urgent class has this
            share. A mapping gives it for any classes.
        locator: Another disc locator than the one that each model was trained with.
        threshold: Answers less confident than this go to review. Default: each model's.
        progress: Wraps each model's stream of records, given their number, to show a progress bar.

    Raises:
        OculiError: The data, a model or an argument cannot be used. The message says why.

    Example:
        ```python
        report = oculi.evaluate("labels.xlsx", "run/model", per="eye", out="report")
        print(report)
        ```
    """
    with needs_extra("evaluate"):
        from oculi.evaluation.study import Study
        from oculi.reports.evaluation import EvaluationReport, open_folder

    analysis = Analysis(
        per=per,
        columns=[renamed_column(name, columns) for name in ([by] if isinstance(by, str) else by)],
        targets=Targets(sensitivity=sensitivity, specificity=specificity),
        prevalence={"": prevalence} if isinstance(prevalence, int | float) else prevalence or {},
    )
    rows = load_cases(Path(data), need_labels=False, columns=columns)
    models = [model] if isinstance(model, Model) else model
    if not models:
        raise OculiError("Give at least one model to evaluate.")
    names = [str(each.path if isinstance(each, ModelFolder) else each) for each in models]
    opened = [(name, open_folds(name, locator=locator, threshold=threshold)) for name in names]
    study = Study(rows, opened, analysis, split=split, renames=rename, order=order)

    with nullcontext() if out is None else open_folder(Path(out)) as folder:
        report = EvaluationReport(study.run(progress=progress), data=str(data))
        if folder is not None:
            report.write(folder)
    return report
