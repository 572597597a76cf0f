import csv
import io
import os
import shutil
import subprocess
import sys

import pytest
from commands import predict_records, run_oculi, without
from PIL import Image

from oculi.example import PHOTOGRAPH

NAMES = [
    "=1+1.jpg",
    "a.OD.jpg",
    "a.OS.jpg",
    "b/눈 é 2.JPG",
    "b/눈 é 10.JPG",
    "c/<img src=x onerror=alert(1)>.jpg",
    "d/a.OD.jpg",
]


@pytest.fixture
def clinic(tmp_path, retina):
    """Pictures whose discs lie at different heights, among broken files and system files."""
    for number, name in enumerate(NAMES):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        canvas = Image.new("RGB", (705, 1100))
        canvas.paste(Image.fromarray(retina), (0, 60 * number))
        canvas.save(tmp_path / name, quality=92)
    (tmp_path / "a.empty.jpg").touch()
    (tmp_path / "b/cut.jpg").write_bytes(PHOTOGRAPH.read_bytes()[:100_000])
    Image.new("RGB", (99, 99)).save(tmp_path / "d/black.png")
    for junk in ("Thumbs.db", ".DS_Store", "._a.OD.jpg", "notes.txt"):
        (tmp_path / junk).write_text("junk")
    return tmp_path


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_file_gets_its_own_record_and_overlay(clinic):
    records = predict_records(".", "--out", "out", cwd=clinic, status=1)
    graded = [record for record in records if record["label"]]
    assert [record["input"] for record in graded] == NAMES
    assert [round((record["disc"]["cy"] - 320) / 60) for record in graded] == list(
        range(len(NAMES))
    )
    assert {record["input"]: record["status"] for record in records if not record["label"]} == {
        "a.empty.jpg": "error",
        "b/cut.jpg": "error",
        "d/black.png": "ungradable",
    }
    fields = "input status label confidence probabilities disc reason model"
    assert list(records[0])[:8] == fields.split()

    rows = table((clinic / "out/results.csv").read_text(encoding="utf-8"))
    assert [row["input"] for row in rows] == [
        "'=1+1.jpg",
        *(record["input"] for record in records[1:]),
    ]
    overlays = {row["overlay"] for row in rows if row["status"] != "error"}
    assert len(overlays) == len(NAMES) + 1
    assert all(Image.open(clinic / "out" / name).width >= 400 for name in overlays)


def test_a_second_run_reuses_answers_skips_overlays_and_notices_a_swapped_file(clinic):
    first = predict_records(".", "--out", "out", cwd=clinic, status=1)
    written = {path: path.stat().st_mtime_ns for path in (clinic / "out/overlays").glob("*.jpg")}
    stat = (clinic / "a.OD.jpg").stat()
    shutil.copyfile(clinic / "d/black.png", clinic / "a.OD.jpg")
    os.utime(clinic / "a.OD.jpg", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    second = predict_records(".", "--out", "out", cwd=clinic, status=1)
    assert [(b["input"], b["status"]) for a, b in zip(first, second, strict=True) if a != b] == [
        ("a.OD.jpg", "ungradable")
    ]
    kept = [path for path in written if path.exists()]
    assert len(kept) == len(written) - 1
    assert all(path.stat().st_mtime_ns == written[path] for path in kept)


def test_the_report_in_a_browser(clinic, browser):
    run_oculi("predict", clinic, "--out", clinic / "out", status=1)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((clinic / "out/report.html").as_uri())
    headings = page.locator("article h3").all_inner_texts()
    assert [heading.split()[0] for heading in headings] == ["Retake."] * 3 + ["Routine."] * len(
        NAMES
    )
    assert page.locator(".who", has_text="<img src=x onerror=alert(1)>").count() == 1
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * (
        len(NAMES) + 1
    )
    assert page.get_by_text("not a medical device").count() == 1
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_manifests_files_and_missing_files_keep_their_order(clinic):
    (clinic / "list.csv").write_text("image\nd/a.OD.jpg\ngone.jpg\na.OS.jpg\n")
    rows = table(
        run_oculi(
            "predict", "list.csv", "a.OD.jpg", "lost.jpg", "--format", "csv", cwd=clinic, status=1
        ).stdout
    )
    assert [(row["input"], row["status"]) for row in rows] == [
        ("d/a.OD.jpg", "ok"),
        ("gone.jpg", "error"),
        ("a.OS.jpg", "ok"),
        ("a.OD.jpg", "ok"),
        ("lost.jpg", "error"),
    ]


def test_wrong_calls_exit_with_2_and_lose_nothing(tmp_path):
    (tmp_path / "results.csv").write_text("my own results")
    assert "No pictures" in run_oculi("predict", tmp_path, status=2).stderr
    assert "0 to 1" in run_oculi("predict", PHOTOGRAPH, "--threshold", 95, status=2).stderr
    assert "another folder" in run_oculi("predict", PHOTOGRAPH, "--out", tmp_path, status=2).stderr
    assert (tmp_path / "results.csv").read_text() == "my own results"


def test_the_core_needs_no_torch_and_training_says_how_to_get_it(tmp_path):
    core = without(
        "torch", "timm", "lightning", "sklearn", "scipy", "matplotlib", "onnx", "safetensors"
    )
    assert "no_swelling" in run_oculi("predict", PHOTOGRAPH, "--out", tmp_path, before=core).stdout
    assert "2.154 M" in run_oculi("models", before=core).stdout
    assert "Kim" in run_oculi("models", "disc-edema", before=core).stdout
    (line,) = run_oculi(
        "train", "data", "--out", tmp_path, before=core, status=2
    ).stderr.splitlines()
    assert "pip install" in line
    assert "[train]" in line


def test_telemetry_is_off_before_onnx_runtime_loads():
    program = f"""
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(watch)
import oculi
oculi.load().predict({str(PHOTOGRAPH)!r})
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output(
        [sys.executable, "-c", program], env=environment, text=True
    ).split() == ["1"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace on PATH")
def test_predicting_opens_no_socket_even_from_native_code(tmp_path):
    trace = tmp_path / "trace"
    watch = ["strace", "--follow-forks", "--trace=%network,execve", f"--output={trace}"]
    environment = {
        key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"
    }
    command = [sys.executable, "-m", "oculi", "predict", PHOTOGRAPH, "--out", tmp_path]
    subprocess.run([*watch, *command], env=environment, check=True, capture_output=True)
    assert "execve" in trace.read_text()
    assert "AF_INET" not in trace.read_text()
