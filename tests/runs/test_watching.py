import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

from oculi.example import PHOTOGRAPH
from oculi.runs.watching import PATIENCE_SECONDS, QUIET_SECONDS, Watcher

CONTENT = PHOTOGRAPH.read_bytes()


def test_a_picture_is_finished_only_once_it_is_whole_and_quiet(tmp_path):
    watcher = Watcher(tmp_path)
    file = tmp_path / "a.jpg"
    assert watcher.look(0) == {}
    file.write_bytes(CONTENT[:50_000])
    assert watcher.look(1) == watcher.look(1 + 2 * QUIET_SECONDS) == {}  # the camera pauses
    file.write_bytes(CONTENT)
    assert watcher.look(100) == {}
    assert list(watcher.look(100 + QUIET_SECONDS)) == [file]


def test_a_file_that_stays_broken_or_temporary_is_reported_in_the_end(tmp_path):
    watcher = Watcher(tmp_path)
    watcher.look(0)
    (tmp_path / "a.jpg").write_bytes(CONTENT[:50_000])
    (tmp_path / "b.jpg.part").write_bytes(CONTENT)
    assert watcher.look(1) == watcher.look(PATIENCE_SECONDS) == {}
    assert len(watcher.look(1 + PATIENCE_SECONDS)) == 2


def test_a_folder_that_has_gone_is_not_taken_for_an_empty_one(tmp_path):
    assert Watcher(tmp_path / "share").look(0) is None


@contextmanager
def watching(folder):
    quickly = "import oculi.runs.watching as w; w.QUIET_SECONDS = 0.2"
    program = f"{quickly}\nfrom oculi.cli.main import main\nmain()"
    options = ["--out", "out", "--names", "{patient}_{eye}", "--format", "jsonl"]
    command = [sys.executable, "-c", program, "watch", ".", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def wait_for_patients(folder, expected):
    for _ in range(600):
        if (folder / "out/report.html").exists():
            with (folder / "out/patients.csv").open(encoding="utf-8") as file:
                if [(row["patient"], row["triage"]) for row in csv.DictReader(file)] == expected:
                    return
        time.sleep(0.1)
    raise TimeoutError(expected)


def test_the_worklist_stays_current_across_a_restart(tmp_path):
    with watching(tmp_path) as process:
        wait_for_patients(tmp_path, [])
        shutil.copy(PHOTOGRAPH, tmp_path / "007_OD.jpg")
        assert json.loads(process.stdout.readline())["eye"] == "OD"
        wait_for_patients(tmp_path, [("007", "retake")])
    [overlay] = tmp_path.glob("out/overlays/*.jpg")
    drawn = overlay.stat().st_mtime_ns

    shutil.copy(PHOTOGRAPH, tmp_path / "007_OS.jpg")
    with watching(tmp_path):
        wait_for_patients(tmp_path, [("007", "routine")])
        (tmp_path / "007_OS.jpg").rename(tmp_path / "008_OS.jpg")
        wait_for_patients(tmp_path, [("007", "retake"), ("008", "retake")])
    assert overlay.stat().st_mtime_ns == drawn
