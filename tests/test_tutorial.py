"""The tutorials' commands, run as the pages give them."""

import csv
import json
import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from oculi.cli.main import app

DOCS = Path(__file__).parents[1] / "docs"


def follow(page, *, training_options=()):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        assert program == "oculi"
        if arguments[0] == "train":
            arguments += training_options
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tutorial_ends_in_a_report_on_held_out_patients(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("tutorial.md")

    splits = read_rows(tmp_path / "run" / "splits.csv")
    held_out = sorted((row["patient"], row["eye"]) for row in splits if row["split"] == "test")
    assert (
        sorted(
            (row["patient"], row["eye"])
            for row in read_rows(tmp_path / "report" / "predictions.csv")
        )
        == held_out
    )
    report, comparison = (
        json.loads((tmp_path / name / "metrics.json").read_text())
        for name in ("report", "comparison")
    )
    assert report["flow"]["excluded"]["used_in_training"] == len(splits) - len(held_out)
    assert report["models"][0]["by_class"]["edema"] == comparison["models"][1]["by_class"]["edema"]
    assert report["models"][0]["overall"]["macro_auc"]["value"] > 0.8

    shared = b"".join(path.read_bytes() for path in (tmp_path / "run" / "model").rglob("*.*"))
    assert not any(Path(row["image"]).stem.encode() in shared for row in splits)


def test_the_second_tutorial_ends_in_a_leave_one_site_out_table_and_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The first tutorial fine-tunes the real network. Here a miniature one keeps four runs short.
    miniature = ["--arch", "test_efficientnet", "--whole-image", "--size", "32"]
    follow("tutorial-sites.md", training_options=miniature)

    pooled = tmp_path / "run" / "cross-validation"
    sites = ["Basel", "Graz", "Köln"]
    answers = read_rows(pooled / "predictions.csv")
    assert len({row["input"] for row in answers}) == len(answers) == 54
    assert {(row["site"], row["fold"], row["overlap"]) for row in answers} == {
        (site, site, "none") for site in sites
    }
    table = read_rows(pooled / "tables" / "model-1-by-site.csv")
    assert [row["Site"] for row in table] == [*sites, "All"]
    figure = (pooled / "figures" / "model-1-by-site.svg").read_text(encoding="utf-8")
    for number, site in enumerate(sites, start=1):
        rows = read_rows(tmp_path / "run" / f"fold-{number}-without-{site}" / "splits.csv")
        assert all((row["site"] == site) == (row["split"] == "test") for row in rows)
        found = sum(
            row["site"] == site and row["label"] == row["true_label"] == "Ödem" for row in answers
        )
        first_count = next(cell for name, cell in table[number - 1].items() if ": count" in name)
        assert int(first_count) == found
        assert f"{site} (n = 18)" in figure

    again = read_rows(tmp_path / "per-patient" / "predictions.csv")
    assert [row["p_Ödem"] for row in again] == [row["p_Ödem"] for row in answers]
    assert len(read_rows(tmp_path / "per-patient" / "predictions-per-patient.csv")) == 27
