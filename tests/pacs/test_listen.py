import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from commands import run_oculi, without
from dicom_files import patient_photograph
from pacs.rig import NodeProcess, Pacs, queued_files, send, wait_for
from pydicom import Dataset

from oculi.core.errors import OculiError
from oculi.pacs.peers import Caller, Destination, address_to_bind


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_log_holds_no_patient_data_and_a_stop_is_clean(tmp_path, retina):
    secret = {
        "PatientName": "Secret",
        "PatientID": "Secret" * 20,
        "SOPInstanceUID": "Secret.1",
        "PatientSex": "Secret",
    }
    images = [
        patient_photograph(retina, **secret),
        patient_photograph(retina, **secret, PixelData=b"Secret", SpecificCharacterSet="Secret"),
        patient_photograph(retina, **secret, StudyInstanceUID=""),
    ]
    refusal = Dataset()
    refusal.Status, refusal.ErrorComment = 0xC000, "No such patient: Secret"
    with closing(Pacs().come_up()) as pacs, NodeProcess(tmp_path, pacs.address) as node:
        replies = iter([refusal])
        pacs.reply = lambda event: next(replies, 0)
        assert send(node.port, *images) == [0, 0, 0xC000]
        wait_for(lambda: not queued_files(node.queue))
        node.process.terminate()
        assert node.process.wait(300) == 0
    log = node.log()
    assert all(
        words in log
        for words in ("research software", "unreadable", "0xC000", "no StudyInstanceUID", "Stopped")
    )
    assert "secret" not in log.lower()
    assert images[0].StudyInstanceUID not in log
    assert node.queue.stat().st_mode & 0o077 == 0


def test_kills_and_an_outage_leave_one_set_of_results_for_each_image():
    script = Path(__file__).parents[2] / "benchmarks" / "pacs_soak.py"
    result = subprocess.run(
        [sys.executable, script, "--images", "12"], capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    figures = json.loads(result.stdout)
    assert (figures["images_with_one_set"], figures["distinct_objects"], figures["kills"]) == (
        12,
        36,
        2,
    )


@pytest.mark.parametrize(
    ("options", "before", "message"),
    [
        (["--host", "0.0.0.0"], "", "--allow"),
        (["--skip", "pdf", "--skip", "sr", "--skip", "overlay"], "", "nothing would be sent"),
        (["--tls-cert", "node.crt"], "", "both --tls-cert and --tls-ca"),
        ([], without("pynetdicom"), "'pacs' extra"),
    ],
)
def test_a_wrong_call_gives_one_line(tmp_path, options, before, message):
    never_starts = ["--model", tmp_path / "none"]
    with closing(Pacs()) as pacs:
        arguments = ["--pacs", pacs.address, "--queue", tmp_path / "queue", *never_starts, *options]
        (line,) = run_oculi("listen", *arguments, status=2, before=before).stderr.splitlines()
    assert message in line


def test_peers_as_people_type_them():
    assert Destination.parse(" MAIN PACS@pacs.example:104 ") == Destination(
        "MAIN PACS", "pacs.example", 104
    )
    assert Destination.parse("A@[::1]:4242") == Destination("A", "::1", 4242)
    assert Caller.parse("*@192.0.2.0/24").matches("ANY", "::ffff:192.0.2.9")
    assert not Caller.parse("*@192.0.2.0/24").matches("ANY", "198.51.100.9")
    assert address_to_bind("localhost", []) == "127.0.0.1"
    assert address_to_bind("0.0.0.0", [Caller.parse("A@127.0.0.1")]) == "0.0.0.0"


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *(
            (Destination.parse, text)
            for text in ("host:104", "A@host", "A@host:0", "A@host:70000", "É@host:104")
        ),
        *(
            (Caller.parse, text)
            for text in ("CAMERA", "@127.0.0.1", "CAMERA@", "SEVENTEEN_LETTERS@127.0.0.1")
        ),
        *((lambda host: address_to_bind(host, []), text) for text in ("", "0", "::")),
    ],
)
def test_unclear_peers_and_open_addresses_are_refused(parse, text):
    with pytest.raises(OculiError):
        parse(text)
