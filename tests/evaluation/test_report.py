"""`oculi.evaluate`, and the tables and text that it makes for a paper."""

import csv
import io

import pytest

import oculi
from oculi.evaluation.bootstrap import Estimate
from oculi.reports.evaluation_methods import methods
from oculi.reports.result_table import Measure, ResultTable


@pytest.fixture(scope="module")
def report(sheet):
    return oculi.evaluate(str(sheet), per="patient", by="sex", specificity=0.9, prevalence=0.02)


def test_the_headline_leads_with_sensitivity_for_the_urgent_class(report):
    lines = str(report).splitlines()
    assert lines[0].endswith("Results are for 9 patients.")
    assert lines[3].endswith("Disc edema: sensitivity (recall)")
    assert "sensitivity at 90% specificity" in str(report)
    assert "predictive value at 2% prevalence" in report._repr_html_()


def test_the_methods_state_the_review_rule_and_the_intervals(report):
    text = " ".join(methods(report.evaluation))
    assert "“Pseudopapilledema” was always sent to review" in text
    assert "2,000 bootstrap resamples of patients" in text


def test_every_table_is_saved_twice_with_the_figures_of_metrics_json(report, tmp_path):
    report.save(tmp_path)
    saved = {path.name for path in (tmp_path / "tables").iterdir()}
    assert saved == {f"{name}.{kind}" for name in report.tables for kind in ("csv", "tex")}
    with (tmp_path / "tables" / "model-1-by-sex.csv").open(encoding="utf-8") as file:
        women, _, everyone = csv.DictReader(file)
    [model] = report.metrics["models"]
    for row, scores in ((women, model["groups"]["sex"]["F"]), (everyone, model)):
        recall = scores["by_class"]["edema"]["recall"]
        assert float(row["Disc edema: sensitivity: low"]) == round(recall["low"], 6)
        assert int(row["Disc edema: sensitivity: out of"]) == recall["out_of"]
    assert len((tmp_path / "predictions-per-patient.csv").read_text("utf-8").splitlines()) == 1 + 9
    assert len((tmp_path / "predictions.csv").read_text("utf-8").splitlines()) == 1 + 18


def test_users_text_is_neither_a_formula_nor_a_latex_command():
    table = ResultTable("50% & more", ["Site", "Cases"], [["=1+1", 2], [r"[a] \input{b}_c", 3]])
    assert list(csv.reader(io.StringIO(table.to_csv())))[1] == ["'=1+1", "2"]
    assert r"\caption{50\% \& more}" in table.to_latex()
    assert r"{[}a{]} \textbackslash{}input\{b\}\_c & 3 \\" in table.to_latex()


def test_a_wide_table_is_printed_in_parts_that_lose_no_column():
    cells = [Measure(Estimate(number / 20), "recall") for number in range(14)]
    table = ResultTable("Wide", ["Site", *"abcdefghijklmn"], [["North", *cells]])
    parts = table.parts()
    assert [len(part.headings) for part in parts] == [6, 6, 5]
    assert [cell for part in parts for cell in part.rows[0][1:]] == cells


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"per": "eyes"}, "picture, eye or patient"),
        ({"specificity": 95}, "such as 0.95"),
        ({"prevalence": 2}, "such as 0.02"),
        ({"prevalence": {"glaucoma": 0.1}}, 'one of "no_swelling"'),
        ({"model": "disc-locator"}, "gives no label"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_written(sheet, tmp_path, arguments, words):
    with pytest.raises(oculi.OculiError, match=words):
        oculi.evaluate(sheet, out=tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()
