import csv
import json
import signal

import pytest
from commands import predict_records, run_oculi
from PIL import Image

KILL_AT_AN_OVERLAY = """
import itertools, os, signal, sys
written = itertools.count(1)
def watch(event, arguments):
    if event == "open" and "/overlays/.oculi" in str(arguments[0]) and next(written) == {number}:
        os.write(os.open(os.fsencode(arguments[0]), os.O_WRONLY | os.O_CREAT), b"half a picture")
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""
NAME_WHAT_IS_READ = """
import os, sys
def watch(event, arguments):
    if event == "open" and str(arguments[0]).startswith("photos/"):
        os.write(2, f"read {arguments[0]}\\n".encode())
sys.addaudithook(watch)
"""


@pytest.fixture
def archive(tmp_path, retina):
    """No two pictures have the same answer. There are more of them than a run works on at once."""
    (tmp_path / "photos").mkdir()
    for number in range(80):
        Image.fromarray(retina).resize((500 + 2 * number,) * 2).save(
            tmp_path / f"photos/{number}.jpg"
        )
    (tmp_path / "photos/3.jpg").write_bytes(b"")
    return tmp_path


def run(archive, **options):
    result = run_oculi(
        "predict", "photos", "--out", "out", "--format", "jsonl", cwd=archive, **options
    )
    read = {
        line.removeprefix("read ")
        for line in result.stderr.splitlines()
        if line.startswith("read ")
    }
    return [json.loads(line) for line in result.stdout.splitlines()], read


def test_a_run_killed_twice_ends_as_the_plain_run_and_redoes_nothing(archive):
    plain = predict_records("photos", "--out", "plain", cwd=archive, status=1)
    first, _ = run(archive, before=KILL_AT_AN_OVERLAY.format(number=45), status=-signal.SIGKILL)
    second, _ = run(archive, before=KILL_AT_AN_OVERLAY.format(number=10), status=-signal.SIGKILL)
    for printed in (first, second):
        assert 0 < len(printed) < len(plain)
        assert printed == plain[: len(printed)]
    with (archive / "out/results.csv").open(encoding="utf-8") as table:
        assert len(list(csv.DictReader(table))) >= len(second)
    assert not (archive / "out/report.html").exists()

    resumed, read = run(archive, before=NAME_WHAT_IS_READ, status=1)
    assert resumed == plain
    assert "photos/79.jpg" in read
    assert not read & {record["input"] for record in first + second if record["status"] != "error"}
    assert not list(archive.glob("out/overlays/*.partial"))
    for file in [
        archive / "plain/results.csv",
        archive / "plain/report.html",
        *archive.glob("plain/overlays/*.jpg"),
    ]:
        assert (
            archive / "out" / file.relative_to(archive / "plain")
        ).read_bytes() == file.read_bytes()


def test_another_threshold_is_computed_again(archive):
    arguments = ("photos/0.jpg", "--out", "out", "--threshold")
    statuses = [predict_records(*arguments, value, cwd=archive)[0]["status"] for value in (0, 1)]
    assert statuses == ["ok", "review"]
