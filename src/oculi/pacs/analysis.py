"""From an image in the queue to its results in the queue."""

import sqlite3
import threading
from dataclasses import replace
from itertools import chain
from pathlib import Path

from oculi.io.dicom.history import read_history
from oculi.pacs.fingerprints import fingerprints
from oculi.pacs.logs import describe, log
from oculi.pacs.queue import Queue, QueuedImage
from oculi.pacs.results import Results
from oculi.pacs.source import SourceImage, read_source
from oculi.pacs.uids import digest
from oculi.pipeline.predictor import Examination, Predictor
from oculi.pipeline.request import Request

MAX_CRASHES = 3
"""After so many, an image is answered as unreadable. After twice as many, it is set aside."""
REUSED_UID = (
    "Another picture or patient came earlier under this image's UID. "
    "Go by the picture in this result"
)


class Analyser:
    """Answers a queue's images. Each thread that calls it works on a different one."""

    def __init__(self, queue: Queue, predictor: Predictor) -> None:
        self._queue = queue
        self._predictor = predictor
        self._uid_locks = [threading.Lock() for _ in range(256)]

    def analyse_next(self) -> bool:
        """Answer one image, and return whether there was one to take.

        The disk's errors are raised, and leave the image waiting.
        """
        image = self._queue.take_image()
        if image is None:
            return False
        try:
            self._analyse(image)
        except Exception as error:
            if _is_the_disks_fault(error):
                raise
            self._give_up(image, describe(error))
        finally:
            self._queue.release(image)
        return True

    def _analyse(self, image: QueuedImage) -> None:
        if image.crashes > 2 * MAX_CRASHES:
            self._give_up(image, "the node keeps stopping on it")
            return
        path = self._queue.image_path(image.name)
        source = read_source(path)
        examination = self._examine(path, source, image.crashes)
        # Two images under one UID take turns, so that the second sees the first.
        with self._uid_locks[hash(source.instance) % len(self._uid_locks)]:
            self._answer(image, source, examination)

    def _examine(self, path: Path, source: SourceImage, crashes: int) -> Examination:
        """Whatever goes wrong, the PACS is told that this image has no grade."""
        reason = f"Oculi stopped {MAX_CRASHES} times while reading this image"
        if crashes < MAX_CRASHES:
            try:
                history = read_history(source.header)
                return self._predictor.examine(replace(Request.of(path), clinical=history))
            except Exception as error:
                reason = f"Oculi failed on this image ({describe(error)})"
        return Examination(self._predictor.fail(path, reason))

    def _answer(self, image: QueuedImage, source: SourceImage, examination: Examination) -> None:
        queue = self._queue
        instance = digest(source.instance)
        earlier = queue.answered_fingerprints(instance)
        candidates = fingerprints(queue.image_path(image.name), source, examination)
        fingerprint = next(candidates)
        if earlier and not earlier.isdisjoint(chain([fingerprint], candidates)):
            queue.discard(image.name)
            log.info("%s: sent before, so no second result", image.name)
            return

        caution = REUSED_UID if earlier else ""
        results = Results(source, fingerprint, examination, self._predictor, caution=caution)
        queue.add_results(image.name, results.encode(), instance=instance, fingerprint=fingerprint)
        if earlier:
            message = "%s: its UID was used for another picture or patient. It gets its own result"
            log.warning(message, image.name)
        record = examination.record
        if record.status == "error":
            log.warning("%s: unreadable, as its result will say: %s", image.name, record.reason)
        else:
            log.info("%s: analysed", image.name)

    def _give_up(self, image: QueuedImage, cause: str) -> None:
        self._queue.set_aside(image.name)
        kept_in = self._queue.folder / "failed"
        log.error("%s: no result can be made (%s). It is kept in %s", image.name, cause, kept_in)


def _is_the_disks_fault(error: Exception) -> bool:
    """Libraries raise OSError for bad content too, but with no number from the system."""
    return isinstance(error, sqlite3.Error) or (isinstance(error, OSError) and bool(error.errno))
