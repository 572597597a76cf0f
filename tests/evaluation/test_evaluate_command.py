import csv
import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from commands import run_oculi, without
from PIL import Image

import oculi
from oculi.core.case import Case
from oculi.datasets.fingerprints import SEEN, Seen, describe_seen, take_fingerprint
from oculi.datasets.manifest import write_manifest
from oculi.models.folder import open_model
from oculi.models.policy import Policy
from oculi.models.spec import Calibration

RELEASED = Path(__file__).parents[1] / "released" / "evaluation"
SITE = "=1+1 <b>서울</b>"
ODD_CLASS = "$x^$ 부종"


def copy_model(folder, *, seen=None, **changes):
    """The bundled classifier, as if it had been trained on `seen`."""
    bundled = open_model("disc-edema")
    shutil.copytree(bundled.path, folder)
    files = {name: digest for name, digest in bundled.spec.files.items() if name != SEEN}
    if seen:
        (folder / SEEN).write_bytes(describe_seen(seen))
        files[SEEN] = hashlib.sha256((folder / SEEN).read_bytes()).hexdigest()
    (folder / "model.json").write_text(
        bundled.spec.model_copy(update={"files": files, **changes}).model_dump_json()
    )
    return folder


def read_results(folder):
    with (folder / "predictions.csv").open(encoding="utf-8", newline="") as file:
        return json.loads((folder / "metrics.json").read_text()), list(csv.DictReader(file))


@pytest.fixture(scope="module")
def compared(cases, tmp_path_factory):
    """Two models, the second with two classes swapped, on a test split with every kind of row."""
    folder = tmp_path_factory.mktemp("compared")
    Image.new("RGB", (200, 200)).save(folder / "black.png")
    (folder / "empty.jpg").touch()
    rows = [
        replace(case, split="test", site=SITE if case.site == "south" else case.site)
        for case in cases
    ]
    rows[0] = replace(rows[0], split="train")
    rows += [
        Case(folder / name, label="edema", split="test") for name in ("black.png", "empty.jpg")
    ]
    rows.append(Case(folder / "black.png", split="test"))
    write_manifest(rows, folder / "data.csv")
    copy_model(folder / "first", seen=[cases[0], *cases[2:4]])
    copy_model(
        folder / "swapped", name="swapped", classes=["edema", "no_swelling", "pseudopapilledema"]
    )
    arguments = [
        "data.csv",
        "--model",
        "first",
        "--model",
        "swapped",
        "--by",
        "sex",
        "--out",
        "out",
    ]
    result = run_oculi(
        "evaluate", *arguments, cwd=folder, status=1, before=without("torch", "lightning", "timm")
    )
    return folder / "out", result.stdout


def test_the_flow_accounts_for_every_row(compared):
    (metrics, _), printed = read_results(compared[0]), compared[1]
    assert "Scored the test split: 19 of 21 rows." in printed
    assert (
        metrics["flow"]["excluded"]["other_split"],
        metrics["flow"]["excluded"]["no_label"],
    ) == (1, 1)
    first = metrics["models"][0]
    assert (first["statuses"]["ungradable"], first["statuses"]["error"], first["graded"]) == (
        1,
        1,
        17,
    )
    assert (first["not_graded"], first["patients"]) == ([0, 2, 0], 11)


def test_metrics_follow_from_the_predictions_and_those_from_the_predictor(compared, predictor):
    metrics, rows = read_results(compared[0])
    for model in metrics["models"]:
        assert model["classes"] == predictor.spec.classes
        own = [row for row in rows if row["model"] == model["model"]]
        pairs = [(row["true_label"], row["label"]) for row in own]
        assert model["confusion"] == [
            [pairs.count((a, b)) for b in model["classes"]] for a in model["classes"]
        ]
        right = sum(truth == answer for truth, answer in pairs)
        assert right == sum(row["correct"] == "1" for row in own)
        assert model["overall"]["accuracy_graded"]["value"] == right / 17
        assert model["overall"]["accuracy_all_cases"]["value"] == right / 19
        women = [row["correct"] == "1" for row in own if row["by_sex"] == "F"]
        assert model["groups"]["sex"]["F"]["overall"]["accuracy_all_cases"]["value"] == sum(
            women
        ) / len(women)
    record = predictor.predict(compared[0].parent / rows[0]["input"])
    assert (rows[0]["label"], float(rows[0]["p_edema"])) == (
        record.label,
        record.probabilities["edema"],
    )
    first, second = (model["overall"]["macro_auc"]["value"] for model in metrics["models"])
    assert metrics["comparisons"][0]["differences"]["macro_auc"]["value"] == pytest.approx(
        second - first
    )


def test_classes_in_no_stated_order_get_no_quadratic_kappa(compared):
    metrics, _ = read_results(compared[0])
    assert [model["overall"]["quadratic_kappa"]["value"] for model in metrics["models"]] == [
        None,
        None,
    ]
    assert metrics["comparisons"][0]["differences"]["quadratic_kappa"]["value"] is None
    assert "Quadratic-weighted kappa" not in (compared[0] / "report.html").read_text("utf-8")


def test_each_class_has_its_triage_counted(compared):
    metrics, rows = read_results(compared[0])
    first = metrics["models"][0]
    pairs = [(row["true_label"], row["triage"]) for row in rows if row["model"] == first["model"]]
    assert pairs.count(("edema", "retake")) == 2
    for name, own in first["by_class"].items():
        for triage in ("urgent", "review", "retake", "routine"):
            assert own[f"triage_{triage}"]["count"] == pairs.count((name, triage))
    assert (rows[0]["patient"], rows[0]["eye"]) == ("S001", "OS")


def test_one_roc_figure_holds_both_models(compared):
    figure = (compared[0] / "figures" / "roc.svg").read_text(encoding="utf-8")
    assert all(f">{name}<" in figure for name in ("first", "swapped"))


def test_overlap_is_told_and_so_is_not_knowing(compared):
    metrics, rows = read_results(compared[0])
    first, second = (model["overlap"] for model in metrics["models"])
    assert (first["same_file"], first["same_patient"], first["without_overlap"]["cases"]) == (
        2,
        1,
        16,
    )
    assert second["checked"] is False
    assert [rows[index]["overlap"] for index in (0, 1, 3, -1)] == [
        "patient",
        "file",
        "none",
        "unknown",
    ]
    for text in (compared[1], (compared[0] / "report.html").read_text(encoding="utf-8")):
        assert "The data overlaps what first was trained on" in text
        assert "Overlap could not be checked: swapped" in text
        assert "The data is synthetic" in text


def test_the_report_shows_whole_and_users_text_stays_text(compared, browser):
    assert "'" + SITE in {row["site"] for row in read_results(compared[0])[1]}
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((compared[0] / "report.html").as_uri())
    text = page.inner_text("body")
    assert SITE in text
    assert "swapped minus first" in text
    assert text.count("not a medical device") == 1
    assert (
        page.locator("figure img").count() == len(list((compared[0] / "figures").iterdir())) == 15
    )
    assert page.locator("article img").count() > 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert all(url.startswith(("file:", "data:")) for url in requests)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # an A4 page within its margins
    too_wide = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
    assert page.eval_on_selector_all("html, .wide, td, th", too_wide) == 0
    page.close()


def test_the_sheet_that_was_trained_on_gives_the_held_out_cases(sheet, cases, tmp_path):
    model = copy_model(
        tmp_path / "model",
        seen=cases[:12],
        classes=["flat", ODD_CLASS, "pseudopapilledema"],
        policy=Policy(),
        calibration=Calibration(),
    )
    shutil.copytree(RELEASED, tmp_path / "out")
    (tmp_path / "out" / "figures" / "mine.svg").touch()
    options = [
        "--rename",
        "no_swelling=flat",
        "--rename",
        f"edema={ODD_CLASS}",
        "--rename",
        "pseudopapilledema=",
    ]
    options += [
        "--order",
        f"flat,pseudopapilledema,{ODD_CLASS}",
        "--model",
        model,
        "--out",
        tmp_path / "out",
    ]
    assert "8 used in training" in run_oculi("evaluate", sheet, *options).stdout
    metrics, rows = read_results(tmp_path / "out")
    assert [row["input"] for row in rows] == [str(case.image) for case in cases[12:16]]
    assert [sum(row) for row in metrics["models"][0]["confusion"]] == [2, 0, 2]
    assert ODD_CLASS in (tmp_path / "out" / "figures" / "model-1-roc.svg").read_text(
        encoding="utf-8"
    )
    assert metrics["models"][0]["overall"]["quadratic_kappa"]["value"] is not None
    assert not (tmp_path / "out" / "figures" / "model-2-confusion.svg").exists()
    assert (tmp_path / "out" / "figures" / "mine.svg").exists()


def test_models_that_name_their_classes_differently_are_compared_class_by_class(sheet, tmp_path):
    renamed = copy_model(
        tmp_path / "renamed",
        classes=["Normal", "ODE", "PPE"],
        policy=Policy(harmless=["Normal"], urgent=["ODE"]),
        calibration=Calibration(),
    )
    report = oculi.evaluate(sheet, ["disc-edema", renamed])
    first, second = (model["by_class"] for model in report.metrics["models"])
    assert report.tables["main"].rows[0][2].estimate.value == second["ODE"]["recall"]["value"]
    gap = report.metrics["comparisons"][0]["by_class"]["edema"]["auc"]["value"]
    assert gap == pytest.approx(second["ODE"]["auc"]["value"] - first["edema"]["auc"]["value"])
    assert "edema as ODE" in str(report)
    assert report.figures["roc"].count(b">AUC ") == 2


def test_a_fine_tuned_model_has_seen_what_its_parent_did(cases, tmp_path):
    seen = Seen(
        describe_seen(
            cases[:1], parents=[open_model(copy_model(tmp_path / "parent", seen=cases[1:2]))]
        )
    )
    assert [take_fingerprint(case) in seen for case in cases[:3]] == [True, True, False]


def test_another_commands_report_is_not_written_over(sheet, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert (
        "Choose another folder" in run_oculi("evaluate", sheet, "--out", tmp_path, status=2).stderr
    )
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_missing_extra_gives_the_command_that_installs_it(sheet, tmp_path):
    result = run_oculi("evaluate", sheet, "--out", tmp_path, status=2, before=without("matplotlib"))
    assert "'evaluate' extra" in result.stderr
