import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import numpy as np
import pydicom
import pytest
from dicom_files import patient_photograph, to_bytes
from pacs.rig import queued_files

from oculi.core.errors import OculiError
from oculi.pacs import queue as queue_module
from oculi.pacs.analysis import REUSED_UID, Analyser
from oculi.pacs.peers import Destination
from oculi.pacs.queue import Queue, QueuedImage

ARCHIVE = Destination("ARCHIVE", "127.0.0.1", 104)


class Crash(BaseException):
    """No handler in the node catches this, as none would catch a kill."""


def image(patient):
    return to_bytes(patient_photograph(np.zeros((64, 64, 3), np.uint8), PatientID=patient))


def drain(queue, predictor, delivered):
    while Analyser(queue, predictor).analyse_next():
        pass
    for result in queue.due_results(100):
        delivered.add(queue.result_path(result.image, result.kind).read_bytes())
        queue.remove_result(result)


def test_a_crash_before_or_after_any_commit_leaves_one_set_of_results(
    tmp_path, predictor, monkeypatch
):
    content, transaction = image("A"), Queue._transaction

    def crash_at(step):
        """Returns whether the work had that many steps."""
        steps, delivered, is_acknowledged = iter(range(step)), set(), False

        def pass_or_crash():
            if next(steps, None) is None:
                raise Crash

        @contextmanager
        def fragile(self):
            pass_or_crash()
            with transaction(self) as database:
                yield database
            pass_or_crash()

        folder, has_crashed = tmp_path / str(step), True
        with (
            closing(Queue(folder, ARCHIVE)) as queue,
            monkeypatch.context() as patch,
            suppress(Crash),
        ):
            patch.setattr(Queue, "_transaction", fragile)
            is_acknowledged = bool(queue.add_image(content))
            drain(queue, predictor, delivered)
            has_crashed = False
        with closing(Queue(folder, ARCHIVE)) as queue:
            if not is_acknowledged:
                queue.add_image(content)
            drain(queue, predictor, delivered)
        assert (len(delivered), queued_files(folder)) == (3, []), step
        return has_crashed

    assert next(step for step in range(100) if not crash_at(step)) > 10


def test_an_image_that_kills_the_node_goes_last_and_then_is_answered_as_unreadable(
    tmp_path, predictor, monkeypatch
):
    examine, examined = predictor.examine, []

    def fatal(request):
        examined.append(pydicom.dcmread(request.image).PatientID)
        if examined[-1] == "FATAL":
            queue.release = lambda image: None  # a killed node tidies nothing up
            raise Crash
        return examine(request)

    monkeypatch.setattr(predictor, "examine", fatal)
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        name, _ = queue.add_image(image("FATAL")), queue.add_image(image("SOUND"))
    for _ in range(4):
        with closing(Queue(tmp_path, ARCHIVE)) as queue, suppress(Crash):
            while Analyser(queue, predictor).analyse_next():
                pass
    assert examined == ["FATAL", "SOUND", "FATAL", "FATAL"]
    assert "stopped 3 times" in pydicom.dcmread(queue.result_path(name, "overlay")).ImageComments


def test_a_file_that_rotted_is_set_aside_and_can_be_put_back(tmp_path, predictor, caplog):
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        name, _ = queue.add_image(b"rotten"), queue.add_image(image("SOUND"))
        drain(queue, predictor, delivered := set())
        assert (len(delivered), queue.counts()) == (3, (0, 0, 1))
    assert f"{name}: no result can be made" in caplog.text
    (tmp_path / "images" / "mended.dcm").write_bytes(image("MENDED"))
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        drain(queue, predictor, delivered)
    assert len(delivered) == 6


def test_a_full_disk_is_not_held_against_the_image(tmp_path, predictor, monkeypatch):
    monkeypatch.setattr(queue_module, "ROOM_FOR_RESULTS", 10**18)
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        name = queue.add_image(image("A"))
        with pytest.raises(OSError, match="disk"):
            Analyser(queue, predictor).analyse_next()
        assert queue.take_image() == QueuedImage(name, crashes=0)


def test_an_emptied_queue_keeps_no_patient_data(tmp_path, predictor):
    dataset = patient_photograph(np.zeros((64, 64, 3), np.uint8))
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        queue.add_image(to_bytes(dataset))
        drain(queue, predictor, set())
        kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for keyword in ("PatientName", "PatientID", "SOPInstanceUID", "StudyInstanceUID"):
        assert str(dataset[keyword].value).encode() not in kept


def test_a_queue_in_use_a_later_format_and_a_users_folder_are_refused(tmp_path):
    with (
        closing(Queue(tmp_path / "queue", ARCHIVE)),
        pytest.raises(OculiError, match="another node"),
    ):
        Queue(tmp_path / "queue", ARCHIVE)
    with closing(sqlite3.connect(tmp_path / "queue" / "queue.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(OculiError, match="later Oculi"):
        Queue(tmp_path / "queue", ARCHIVE)
    (tmp_path / "images").mkdir()
    with pytest.raises(OculiError, match="other content"):
        Queue(tmp_path, ARCHIVE)


@pytest.mark.parametrize(
    "other", ["RESEARCH@127.0.0.1:104", "ARCHIVE@[::1]:104", "ARCHIVE@127.0.0.1:5"]
)
def test_a_queue_moves_only_from_the_address_that_it_has(tmp_path, other):
    other = Destination.parse(other)
    Queue(tmp_path, ARCHIVE).close()
    for moved_from in (None, other):
        with pytest.raises(OculiError, match=f"--moved-from '{ARCHIVE}'"):
            Queue(tmp_path, other, moved_from=moved_from)
    for moved_from in (ARCHIVE, ARCHIVE, None):
        Queue(tmp_path, other, moved_from=moved_from).close()
    with pytest.raises(OculiError) as refusal:  # an option left behind permits no second move
        Queue(tmp_path, Destination.parse("THIRD@127.0.0.1:104"), moved_from=ARCHIVE)
    assert Destination.parse(str(refusal.value).split("'")[-2]) == other


def test_images_that_shared_a_crash_are_then_taken_last_and_alone(tmp_path):
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        names = [queue.add_image(b""), queue.add_image(b"")]
        assert [queue.take_image().name, queue.take_image().name] == names
        assert queue.take_image() is None
    with closing(Queue(tmp_path, ARCHIVE)) as queue:
        for expected in (queue.add_image(b""), *names):
            taken = queue.take_image()
            assert (taken.name, queue.take_image()) == (expected, None)
            if taken.crashes:
                newcomer = queue.add_image(b"")
                assert queue.take_image() is None
                queue.discard(newcomer)
            queue.discard(taken.name)
            queue.release(taken)


def test_threads_that_meet_on_one_uid_make_one_result_for_each_patient(
    tmp_path, predictor, monkeypatch
):
    examine = predictor.examine
    together = threading.Barrier(4, timeout=120)
    monkeypatch.setattr(predictor, "examine", lambda path: (examine(path), together.wait())[0])
    dataset = patient_photograph(np.zeros((64, 64, 3), np.uint8))
    with closing(Queue(tmp_path, ARCHIVE)) as queue, ThreadPoolExecutor(4) as pool:
        for patient in "ABAB":
            dataset.PatientID = patient
            queue.add_image(to_bytes(dataset))
        analyser = Analyser(queue, predictor)
        assert list(pool.map(lambda _: analyser.analyse_next(), range(4))) == [True] * 4
        assert queue.counts() == (0, 6, 0)
    overlays = list(map(pydicom.dcmread, tmp_path.glob("results/*-overlay.dcm")))
    assert sorted(overlay.PatientID for overlay in overlays) == ["A", "B"]
    assert sorted(REUSED_UID in overlay.ImageComments for overlay in overlays) == [False, True]
