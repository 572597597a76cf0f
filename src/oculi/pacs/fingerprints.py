"""Whether an image has been seen before.

UIDs alone do not tell, since cameras and anonymisers reuse them. Nor do a file's bytes, since a
PACS adds tags and recodes pixels. Queues store these fingerprints, so they must not change.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydicom.encaps import get_frame
from pydicom.uid import JPEGBaseline8Bit

from oculi.io.dicom import read_dataset, read_tags
from oculi.io.files import open_file
from oculi.io.photograph import read_photograph
from oculi.pacs.source import SourceImage
from oculi.pacs.uids import digest
from oculi.pipeline.predictor import Examination

PIXEL_DATA_HEAD = 12
"""Bytes of tag, VR and length, which differ between implicit and explicit VR."""


def fingerprints(path: Path, source: SourceImage, examination: Examination) -> Iterator[str]:
    """Hashes of an image's patient, study, instance, eye and pixels. No model changes them.

    The first is the one to store. A JPEG has a second, of its decoded pixels, which is slower to
    compute and matters only if its UID has been seen.
    """
    patient = (
        source.text("PatientID"),
        source.text("IssuerOfPatientID"),
        source.text("PatientName").rstrip("^= ").casefold(),
        source.text("PatientBirthDate"),
    )
    study = source.text("StudyInstanceUID")
    laterality = source.laterality(source.identity.eye)
    for pixels in _pixel_hashes(path, source, examination):
        yield digest(patient, study, source.instance, laterality, pixels)


def _pixel_hashes(path: Path, source: SourceImage, examination: Examination) -> Iterator[object]:
    photograph = examination.photograph
    if photograph is None:  # the reason counts, so that a new codec earns the image a new result
        yield examination.record.reason, _hash_stored_pixels(path)
        return
    if source.frames > 1:
        yield _hash_stored_pixels(path)
        return
    if source.header.file_meta.TransferSyntaxUID == JPEGBaseline8Bit:
        with suppress(ValueError):  # plain pixels may be called JPEG
            yield _hash_jpeg(path)
    pixels = photograph.pixels if photograph.scale == 1 else read_photograph(path).pixels
    yield pixels.shape, hashlib.sha256(pixels.tobytes()).hexdigest()


def _hash_jpeg(path: Path) -> str:
    with open_file(path) as file:
        jpeg = get_frame(read_dataset(file).PixelData, 0, number_of_frames=1)
    return hashlib.sha256(jpeg).hexdigest()


def _hash_stored_pixels(path: Path) -> str:
    with open_file(path) as file:
        read_tags(file)
        file.seek(PIXEL_DATA_HEAD, 1)
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
