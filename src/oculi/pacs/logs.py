"""The node's log. It names an image by its random name in the queue, and never quotes a tag."""

import logging
import sqlite3
import threading
import traceback
import warnings
from pathlib import Path

log = logging.getLogger("oculi.pacs")


def describe(error: BaseException | None) -> str:
    """What went wrong and where, without the message, in which libraries quote values."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, sqlite3.Error):
        return f"queue.db: {error}"
    frames = traceback.extract_tb(error.__traceback__) if error else []
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place


def log_to_standard_error() -> None:
    """Make this log the process's only one: the DICOM libraries log and warn with tags' values."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
    )
    handler.addFilter(logging.Filter(log.name))
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    warnings.simplefilter("ignore")
    threading.excepthook = lambda crash: log.warning(
        "A connection ended on %s", describe(crash.exc_value)
    )
