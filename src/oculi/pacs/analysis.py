"""From an image in the queue to its results in the queue."""

import sqlite3
from pathlib import Path

from oculi.pacs.logs import describe, log
from oculi.pacs.queue import Queue
from oculi.pacs.results import Results
from oculi.pacs.source import identify, read_source
from oculi.pacs.uids import digest
from oculi.pipeline.predictor import Examination, Predictor

MAX_CRASHES = 3
REUSED_UID = "Another picture or patient came earlier under this image's UID. Go by the picture in this result"


def analyse_next(queue: Queue, predictor: Predictor) -> bool:
    """Returns whether an image was waiting. One thread calls this, so a crash is laid at one image's door."""
    if (taken := queue.take()) is None:
        return False
    image, crashes = taken
    try:
        _analyse(queue, predictor, image, crashes)
    except (OSError, sqlite3.Error):  # the disk's fault
        queue.put_back(image)
        raise
    return True


def _analyse(queue: Queue, predictor: Predictor, image: str, crashes: int) -> None:
    path = queue.image_path(image)
    if crashes > 2 * MAX_CRASHES:
        return _give_up(queue, image, "the node keeps stopping on it")
    try:
        source = read_source(path)
        examination = _examine(predictor, path, crashes)
        instance, identity = digest(source.instance), identify(path, source, examination)
        earlier = queue.identities(instance)
        results = Results(
            source, identity, examination, predictor, caution=REUSED_UID if earlier else ""
        )
        files = None if identity in earlier else results.encode()
    except sqlite3.Error:
        raise
    except Exception as error:
        return _give_up(queue, image, describe(error))
    if files is None:
        queue.discard(image)
        return log.info("%s: sent before, so no second result", image)
    queue.answer(image, instance, identity, files)
    if earlier:
        log.warning(
            "%s: its UID was used before, for another picture or patient. It gets its own result",
            image,
        )
    if examination.record.status == "error":
        return log.warning(
            "%s: unreadable, as its result will say: %s", image, examination.record.reason
        )
    return log.info("%s: analysed", image)


def _examine(predictor: Predictor, path: Path, crashes: int) -> Examination:
    """Whatever goes wrong, the PACS is told that this image has no grade."""
    reason = f"Oculi stopped {MAX_CRASHES} times while reading this image"
    if crashes < MAX_CRASHES:
        try:
            return predictor.examine(path)
        except Exception as error:
            reason = f"Oculi failed on this image ({describe(error)})"
    return Examination(predictor.fail(path, reason))


def _give_up(queue: Queue, image: str, cause: str) -> None:
    queue.set_aside(image)
    log.error(
        "%s: no result can be made (%s). It is kept in %s", image, cause, queue.folder / "failed"
    )
