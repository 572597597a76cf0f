"""From an image in the queue to its results in the queue."""

import sqlite3
from itertools import chain
from pathlib import Path

from oculi.pacs.fingerprints import fingerprints
from oculi.pacs.logs import describe, log
from oculi.pacs.queue import Queue, QueuedImage
from oculi.pacs.results import Results
from oculi.pacs.source import read_source
from oculi.pacs.uids import digest
from oculi.pipeline.predictor import Examination, Predictor

MAX_CRASHES = 3
"""After so many, an image is answered as unreadable. After twice as many, it is set aside."""
REUSED_UID = (
    "Another picture or patient came earlier under this image's UID. "
    "Go by the picture in this result"
)


def analyse_next(queue: Queue, predictor: Predictor) -> bool:
    """Answer one image, and return whether any was waiting.

    One thread calls this, so that a crash can be blamed on one image.
    """
    image = queue.take_image()
    if image is None:
        return False
    try:
        _analyse(queue, predictor, image)
    except (OSError, sqlite3.Error):  # the disk's fault
        queue.put_back(image.name)
        raise
    return True


def _analyse(queue: Queue, predictor: Predictor, image: QueuedImage) -> None:
    if image.crashes > 2 * MAX_CRASHES:
        _give_up(queue, image, "the node keeps stopping on it")
        return
    path = queue.image_path(image.name)
    try:
        source = read_source(path)
        examination = _examine(predictor, path, image.crashes)
        instance = digest(source.instance)
        earlier = queue.answered_fingerprints(instance)
        candidates = fingerprints(path, source, examination)
        fingerprint = next(candidates)
        if earlier and not earlier.isdisjoint(chain([fingerprint], candidates)):
            queue.discard(image.name)
            log.info("%s: sent before, so no second result", image.name)
            return
        caution = REUSED_UID if earlier else ""
        files = Results(source, fingerprint, examination, predictor, caution=caution).encode()
    except sqlite3.Error:
        raise
    except Exception as error:
        _give_up(queue, image, describe(error))
        return

    queue.add_results(image.name, files, instance=instance, fingerprint=fingerprint)
    if earlier:
        message = "%s: its UID was used for another picture or patient. It gets its own result"
        log.warning(message, image.name)
    record = examination.record
    if record.status == "error":
        log.warning("%s: unreadable, as its result will say: %s", image.name, record.reason)
    else:
        log.info("%s: analysed", image.name)


def _examine(predictor: Predictor, path: Path, crashes: int) -> Examination:
    """Whatever goes wrong, the PACS is told that this image has no grade."""
    reason = f"Oculi stopped {MAX_CRASHES} times while reading this image"
    if crashes < MAX_CRASHES:
        try:
            return predictor.examine(path)
        except Exception as error:
            reason = f"Oculi failed on this image ({describe(error)})"
    return Examination(predictor.fail(path, reason))


def _give_up(queue: Queue, image: QueuedImage, cause: str) -> None:
    queue.set_aside(image.name)
    kept_in = queue.folder / "failed"
    log.error("%s: no result can be made (%s). It is kept in %s", image.name, cause, kept_in)
