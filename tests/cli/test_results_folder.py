"""What `--out` keeps, replaces and removes."""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pydicom
import pytest
from commands import run_oculi
from dicom_files import patient_photograph, to_bytes
from PIL import Image
from pyarrow.parquet import read_table

from oculi import OculiError

RELEASED = Path(__file__).parents[1] / "released" / "results-folders.zip"
"""Synthetic `photos`, and the folders of format 1 that a finished and a killed run made of them."""


@pytest.fixture
def photos(tmp_path, retina):
    (tmp_path / "photos").mkdir()
    for name in "abc":
        Image.fromarray(retina).save(tmp_path / f"photos/{name}.jpg", quality=92)
    return tmp_path / "photos"


def rows(folder):
    with Path(folder, "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".db")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def patients_in_dicom():
    return [pydicom.dcmread(path).PatientID for path in Path("out/dicom").glob("*.dcm")]


@pytest.mark.parametrize(("again", "left"), [(["--dicom"], ["RIGHT"] * 3), ([], [])])
def test_a_corrected_patient_leaves_nothing_under_the_wrong_one(oculi, retina, again, left):
    source = patient_photograph(retina, PatientID="WRONG")
    Path("eye.dcm").write_bytes(to_bytes(source))
    oculi("predict", "eye.dcm", "--out", "out", "--dicom")
    oculi("predict", "eye.dcm", "--out", "out")
    assert patients_in_dicom() == ["WRONG"] * 3
    source.PatientID = "RIGHT"
    Path("eye.dcm").write_bytes(to_bytes(source))
    oculi("predict", "eye.dcm", "--out", "out", *again)
    assert patients_in_dicom() == left
    assert not any(b"WRONG" in path.read_bytes() for path in Path("out").rglob("*.*"))


def test_overlays_of_changed_and_deleted_files_go_and_the_users_files_stay(oculi, photos):
    oculi("predict", "photos", "--out", "out")
    Path("out/overlays/mine-0123456789ab.jpg").write_text("mine")
    (photos / "a.jpg").unlink()
    Image.new("RGB", (99, 99)).save(photos / "b.jpg")
    oculi("predict", "photos", "--out", "out")
    overlays = {name for name in contents("out") if name.startswith("overlays/")}
    assert overlays == {row["overlay"] for row in rows("out")} | {"overlays/mine-0123456789ab.jpg"}
    assert len(overlays) == 3


def test_a_manifests_corrected_identity_is_answered_anew(oculi, photos):
    for patient in ("007", "008"):
        Path("list.csv").write_text(f"image,patient\nphotos/a.jpg,{patient}\n")
        oculi("predict", "list.csv", "--out", "out")
        assert [row["patient"] for row in rows("out")] == [patient]


@pytest.mark.parametrize(
    "inputs", [["phtos"], ["photos/a.jpg", "phtos"], ["moved.csv"], ["photos", "broken.csv"]]
)
def test_a_mistyped_input_leaves_the_earlier_results(oculi, photos, inputs):
    Path("moved.csv").write_text("image\nelsewhere/a.jpg\nelsewhere/b.jpg\n")
    Path("broken.csv").write_text("no,such,headings\n1,2,3\n")
    oculi("predict", "photos", "--out", "out")
    before = contents("out")
    with pytest.raises(OculiError, match=r"phtos|elsewhere|broken\.csv"):
        oculi("predict", *inputs, "--out", "out")
    assert contents("out") == before


def test_the_same_command_runs_again_though_one_of_its_files_has_gone(oculi, photos):
    command = ("predict", "photos/a.jpg", "photos/b.jpg", "--out", "out")
    oculi(*command)
    (photos / "b.jpg").unlink()
    oculi(*command, status=1)
    assert [bool(row["overlay"]) for row in rows("out")] == [True, False]


@pytest.mark.parametrize("largest_file", [20_000, 150_000])
def test_a_full_disk_gives_one_line_and_no_half_file(oculi, photos, tmp_path, largest_file):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({largest_file},) * 2)"
    call = ("predict", "photos", "--out", "out")
    [line] = run_oculi(*call, before=limit, cwd=tmp_path, status=2).stderr.splitlines()
    assert "space" in line
    left = contents("out")
    assert "report.html" not in left
    oculi(*call)
    whole = contents("out")
    assert whole["results.csv"].startswith(left.pop("results.csv", b""))
    assert left.items() <= whole.items()
    assert len(rows("out")) == 3


def run_into_a_closed_pipe(*arguments, cwd):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        command = [sys.executable, "-m", "oculi", "predict", *arguments]
        return subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True, cwd=cwd)


def test_a_closed_pipe_does_not_stop_a_run_into_a_folder(photos, tmp_path):
    result = run_into_a_closed_pipe("photos", "--out", "out", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(rows(tmp_path / "out")) == 3
    assert (tmp_path / "out/report.html").read_text(encoding="utf-8").endswith("</html>")


def test_a_closed_pipe_stops_any_other_run_with_a_word(photos, tmp_path):
    result = run_into_a_closed_pipe("photos", "--format", "jsonl", cwd=tmp_path)
    [line] = result.stderr.splitlines()
    assert (result.returncode, line[:29]) == (1, "Stopped before the last input")


def test_every_output_has_the_identity_and_triage(oculi, retina):
    Image.fromarray(np.hstack([retina, retina[:, ::-1]])).save("both.jpg", quality=92)
    Path("list.csv").write_text("image,patient,eye\nboth.jpg,P-007,left\n")
    call = ("predict", "list.csv", "--out", "out", "--parquet")
    record = json.loads(oculi(*call, "--format", "jsonl"))
    assert (record["patient"], record["eye"], len(record["other_discs"])) == ("P-007", "OS", 1)
    assert read_table("out/results.parquet").to_pylist() == [record]
    [row] = rows("out")
    for name in ("patient", "eye", "triage", "advice", "disc_source"):
        assert row[name] == record[name]
    assert json.loads(row["other_discs"]) == record["other_discs"]
    table = oculi(*call)
    assert [line.split()[0] for line in table.splitlines()[:2]] == ["Triage", record["triage"]]
    assert record["advice"] in table
    for text in (table, Path("out/report.html").read_text(encoding="utf-8")):
        assert all(part in text for part in ("P-007", "The file shows 2 eyes"))


@pytest.mark.parametrize("folder", ["finished", "interrupted"])
def test_a_folder_of_format_1_ends_as_a_new_one_does(oculi, folder):
    with zipfile.ZipFile(RELEASED) as archive:
        archive.extractall()
    old_columns = list(rows(folder)[0])
    old_parquet = read_table("finished/results.parquet").column_names
    Path(folder, "overlays/notes.txt").write_text("mine")
    for out in (folder, "new"):
        oculi("predict", "photos", "--out", out, "--dicom", "--parquet")
    assert contents(folder).keys() == contents("new").keys() | {"overlays/notes.txt"}
    assert rows(folder) == rows("new")
    assert list(rows(folder)[0])[: len(old_columns)] == old_columns
    assert read_table(f"{folder}/results.parquet").column_names[: len(old_parquet)] == old_parquet
    with closing(sqlite3.connect(f"{folder}/overlays/oculi-results.db")) as journal:
        assert journal.execute("PRAGMA user_version").fetchone() == (2,)
        assert not journal.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchall()
