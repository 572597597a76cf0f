"""What `oculi calibrate` writes: a ready model, and a report on what it will do."""

import json
from collections.abc import Iterator
from pathlib import Path

from oculi.core.triage import Triage
from oculi.evaluation.cohort import EXCLUSIONS
from oculi.evaluation.site_calibration import SiteCalibration
from oculi.evaluation.workload import MISSED, Count
from oculi.models.folder import CARD, SPEC
from oculi.models.spec import ModelSpec
from oculi.pipeline.predictor import Predictor
from oculi.reports.pages import render_page
from oculi.reports.wording import TONES
from oculi.runs.output_folder import OutputFolder

MODEL = "model"
REPORT = "report.html"
FIGURES = "calibration.json"

OUTCOME_WORDS = {triage.value: TONES[triage].word for triage in Triage} | {MISSED: "Missed"}


def open_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, "calibrate", names=[REPORT, FIGURES, f"{MODEL}/{SPEC}"])


def write_calibration(folder: OutputFolder, result: SiteCalibration, base: Predictor) -> None:
    """The model's `model.json` is written last, so that half a model never loads."""
    model = base.model
    used, locator_files = base.locator.as_locator()
    files = {name: model.read(name) for name in model.spec.files} | locator_files
    files[CARD] = _card(result, model.path / CARD).encode()
    files[SPEC] = result.spec.model_copy(update={"locator": used}).to_json()
    for name, content in files.items():
        folder.write(f"{MODEL}/{name}", content)
    folder.write(FIGURES, json.dumps(result.to_dict(), indent=2) + "\n")
    page = render_page(
        "calibration.html",
        result=result,
        verdict=verdict(result),
        rows=list(table(result)),
        cautions=list(cautions(result)),
    )
    folder.write(REPORT, page)


def verdict(result: SiteCalibration) -> str:
    """Whether the data supports the target, and what became of the limit for clearing."""
    before = result.limits_before.clear_below
    after = result.limits_after.clear_below
    if after == before:
        change = f"The limit for clearing stays at {before:.2%}."
    else:
        direction = "loosened" if after > before else "tightened"
        change = f"The limit for clearing is {direction} from {before:.2%} to {after:.2%}."
    target = f"a sensitivity of {100 * result.sensitivity:g}%"
    counted = f"{result.evidence} patients with {_condition(result.spec)}"
    if result.is_supported:
        return f"{counted} support {target}, with 95% confidence. {change}"
    return (
        f"Too few cases to support {target}: that needs {result.needed}, and there are {counted}. "
        f"No limit is loosened. {change}"
    )


def table(result: SiteCalibration) -> Iterator[tuple[str, str, str]]:
    """For 1,000 patients: each outcome, with its count before and after."""
    for name, words in OUTCOME_WORDS.items():
        yield words, _count_words(result.before[name]), _count_words(result.after[name])


def cautions(result: SiteCalibration) -> Iterator[str]:
    """What a reader must know to trust the table."""
    for key, rows in result.cohort.excluded.items():
        if rows:
            yield f"Left out: {rows} rows {EXCLUSIONS[key]}."
    if result.is_flattered:
        yield "The model learnt from these photographs, so new patients will fare worse."
    if not result.affected:
        yield f"No patient here has {_condition(result.spec)}, so the data cannot count misses."
    if result.one_eyed:
        yield (
            f"{result.one_eyed} of {result.patients} patients have one photograph. "
            "With both eyes photographed, more will be reviewed."
        )
    if result.unreadable:
        yield f"{result.unreadable} files could not be read, and count as retakes."
    if result.limits_after != result.limits_before:
        yield "The counts come from the photographs that set the limits. Check them on new ones."


def _condition(spec: ModelSpec) -> str:
    return " or ".join(f"“{spec.policy.label_words(name)}”" for name in spec.policy.urgent)


def _count_words(count: Count) -> str:
    if count.value is None:
        return "unknown"

    def number(value: float) -> str:
        return f"{value:.1f}" if value < 10 else f"{value:.0f}"

    return f"{number(count.value)} ({number(count.low)} to {number(count.high)})"


def _card(result: SiteCalibration, base_card: Path) -> str:
    note = (
        f"# Calibrated to a site\n\nThis is {result.base_id} with limits fitted on "
        f"{result.patients} patients. {verdict(result)} The results below are with its own limits."
    )
    rest = base_card.read_text(encoding="utf-8") if base_card.exists() else ""
    return f"{note}\n\n{rest}"
