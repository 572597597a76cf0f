import ipaddress
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import predict_records, run_oculi, without
from pacs.programs import find_program
from PIL import Image
from pyarrow.parquet import read_table

from oculi.cli.ray_option import fill_in_address
from oculi.example import PHOTOGRAPH
from oculi.models.folder import BUNDLED


def play(scene, folder, *arguments):
    """The records, messages, logs and network calls of a scene, which has only loopback."""
    ip, strace = find_program("ip", "iproute2"), find_program("strace", "strace")
    confined = [
        find_program("unshare", "util-linux"),
        "--map-root-user",
        "--net",
        "--pid",
        "--kill-child",
    ]
    confined += ["--mount-proc", "sh", "-c", '"$0" link set lo up && exec "$@"', ip]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("Ray cannot be confined to loopback: this system allows no network namespace")
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited to about 100 bytes
        watch = [
            strace,
            "-f",
            "--seccomp-bpf",
            "--trace=connect,bind,sendto,sendmsg,sendmmsg",
            "-s0",
            "-o",
            "trace",
        ]
        command = [
            *confined,
            *watch,
            sys.executable,
            Path(__file__).with_name("scenes.py"),
            scene,
            *arguments,
        ]
        environment = os.environ | {"RAY_TMPDIR": short, "RAY_USAGE_STATS_ENABLED": "1"}
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900
        )
        logs = b"".join(path.read_bytes() for path in Path(short).rglob("*") if path.is_file())
    assert result.stderr.endswith("not a medical device.\n"), result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    trace = (folder / "trace").read_text()
    return SimpleNamespace(
        records=records, status=result.returncode, stderr=result.stderr, logs=logs, trace=trace
    )


@pytest.fixture(scope="module")
def archive(tmp_path_factory, retina):
    """No two pictures have the same answer."""
    folder = tmp_path_factory.mktemp("archive")
    photos = folder / "Zawadzki"
    photos.mkdir()
    for number in range(110):
        Image.fromarray(retina).resize((450 + number,) * 2).save(photos / f"Zawadzki {number}.jpg")
    (photos / "Zawadzki 5.jpg").write_bytes(b"")
    Image.new("RGB", (99, 99)).save(photos / "Zawadzki 6.jpg")
    (photos / "Zawadzki 7.jpg").rename(photos / os.fsdecode(b"Zawadzki Latin-1 \xe9.jpg"))
    return folder


INPUTS = ("Zawadzki/Zawadzki 9.jpg", "Zawadzki", "Zawadzki gone.jpg")


@pytest.fixture(scope="module")
def wounded(archive):
    return play(
        "lose_a_worker", archive, "--ray", *INPUTS, "--out", "out", "--parquet", "--format", "jsonl"
    )


@pytest.fixture(scope="module")
def joined(archive):
    """A model of one's own, and a folder in which a run on one machine has answered some cases."""
    model = shutil.copytree(BUNDLED / "disc-edema", archive / "mine")
    info = json.loads((model / "model.json").read_text())
    info["calibration"]["temperature"] *= 3
    (model / "model.json").write_text(json.dumps(info))
    names, options = (
        [f"Zawadzki/Zawadzki {number}.jpg" for number in range(5)],
        ("--model", "mine", "--threshold", "0"),
    )
    predict_records(*names[1::2], *options, "--out", "mixed", cwd=archive)
    run = play("join_a_cluster", archive, *names, *options, "--out", "mixed", "--format", "jsonl")
    run.plain = predict_records(*names, *options, cwd=archive)
    return run


def test_a_run_that_loses_a_worker_gives_the_plain_runs_records(archive, wounded):
    assert "A worker died" in wounded.stderr
    assert wounded.records == predict_records(*INPUTS, cwd=archive, status=1)
    assert (len(wounded.records), wounded.status) == (112, 1)
    assert "Warning" not in wounded.stderr
    escaped = [
        record | {"input": record["input"].replace("\udce9", "\\udce9")}
        for record in wounded.records
    ]
    assert read_table(archive / "out/results.parquet").to_pylist() == escaped
    assert (archive / "out/results.csv").read_text(encoding="utf-8").count("\n") == 113


def test_a_running_cluster_uses_the_drivers_model_and_carries_on_a_plain_run(joined, predictor):
    assert (joined.records, joined.status) == (joined.plain, 0)
    assert joined.records[0]["model"] != predictor.model_id


@pytest.mark.parametrize("scene", ["wounded", "joined"])
def test_ray_stays_on_loopback_and_logs_no_file_name(scene, request):
    run = request.getfixturevalue(scene)
    named = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"', run.trace)
    assert named
    assert {address for address in named if not ipaddress.ip_address(address).is_loopback} == set()
    assert "htons(53)" not in run.trace  # nor does it ask a resolver on loopback for a name
    assert b"raylet" in run.logs
    assert b"Zawadzki" not in run.logs


def test_wrong_calls_say_what_to_do(tmp_path):
    def refusal(*arguments, **options):
        return run_oculi(
            "predict", PHOTOGRAPH, *arguments, status=2, cwd=tmp_path, **options
        ).stderr

    assert "--ray needs --out" in refusal("--ray")
    assert "leave out --ray" in refusal("--ray", "--dicom", "--out", "out")
    assert "[ray]" in refusal("--ray", "--out", "out", before=without("ray"))
    (tmp_path / "results.parquet").write_text("my own")
    assert "another folder" in refusal("--parquet", "--out", ".")
    assert (tmp_path / "results.parquet").read_text() == "my own"


@pytest.mark.parametrize(
    ("word", "address"),
    [
        ("127.0.0.1:6379", "127.0.0.1:6379"),
        ("[::1]:6379", "[::1]:6379"),
        ("auto", "auto"),
        ("photos", "local"),
        ("gone.jpg", "local"),
        ("visit-12:30", "local"),
    ],
)
def test_only_an_address_is_taken_from_the_inputs(word, address, tmp_path, monkeypatch):
    (tmp_path / "visit-12:30").mkdir()
    monkeypatch.chdir(tmp_path)
    expected = ["--ray=local", word] if address == "local" else ["--ray", address]
    assert fill_in_address(["a.jpg", "--ray", word]) == ["a.jpg", *expected]
