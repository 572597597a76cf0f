"""How queue.zip was written. It runs on release 0.1.0 (commit ef87938) alone:

    PYTHONPATH=RELEASE/src:RELEASE/tests python make_queue.py queue.zip

The queue is copied while it is open, as a killed node leaves it. Each patient's id says what
became of the image, and `sent/` keeps those whose results were delivered.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from dicom_files import as_jpeg_baseline, patient_photograph, to_bytes

import oculi
from oculi.pacs.analysis import analyse_next
from oculi.pacs.queue import Queue


def dark(patient, side=64, **tags):
    return patient_photograph(np.full((side, side, 3), 3, np.uint8), PatientID=patient, **tags)


def main(archive):
    predictor = oculi.load()
    folder = Path(tempfile.mkdtemp())
    queue = Queue(folder / "queue")
    (folder / "sent").mkdir()
    for image in (
        dark("DELIVERED"),
        dark("DELIVERED-BOTH-EYES", ImageLaterality="B"),
        as_jpeg_baseline(dark("DELIVERED-SMALL-JPEG")),
        as_jpeg_baseline(dark("DELIVERED-LARGE-JPEG", 1600)),
    ):
        (folder / "sent" / image.PatientID).write_bytes(to_bytes(image))
        queue.add(to_bytes(image))
        analyse_next(queue, predictor)
    for parcel in queue.due(100):
        queue.settle(parcel)
    queue.add(b"rotten")
    queue.add(to_bytes(dark("ANSWERED")))
    while analyse_next(queue, predictor):
        pass
    queue.postpone(queue.due(1)[0], 10**9)
    queue.add(to_bytes(dark("WAITING")))
    shutil.make_archive(archive.removesuffix(".zip"), "zip", folder)


if __name__ == "__main__":
    main(sys.argv[1])
