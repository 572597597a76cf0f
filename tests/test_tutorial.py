"""The tutorial's commands, run as the page gives them."""

import csv
import json
import re
import shlex
from pathlib import Path

from commands import run_oculi

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tutorial_ends_in_a_report_on_held_out_patients(tmp_path):
    for line in "".join(
        re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    ).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "oculi"
        run_oculi(*arguments, cwd=tmp_path)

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
