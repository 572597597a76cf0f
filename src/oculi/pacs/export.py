"""The node's results as files, for `oculi predict --dicom`."""

from pathlib import Path

from oculi.core.errors import UnreadableError
from oculi.core.identity import settle
from oculi.pacs.fingerprints import fingerprints
from oculi.pacs.results import Results
from oculi.pacs.source import read_source
from oculi.pipeline.predictor import Examination, Predictor


def result_files(source: Path, examination: Examination, predictor: Predictor) -> dict[str, bytes]:
    """The PDF, the overlay and the structured report for `source`, by file name. Safe in threads.

    The names follow from the image, its patient and the answer. There are no files for a source
    that is not DICOM, that lacks the UIDs to file under, or that is Oculi's own. Nor are there any
    if its patient, eye or date is in dispute, since a PACS would go by one side of the dispute.

    >>> import oculi
    >>> from oculi.example import PHOTOGRAPH
    >>> predictor = oculi.load()
    >>> result_files(PHOTOGRAPH, predictor.examine(PHOTOGRAPH), predictor)  # a JPEG
    {}
    """
    try:
        image = read_source(source)
        # The pipeline never saw the tags of a file whose pixels it could not read.
        settle({"the record": examination.record.identity, "the DICOM file": image.identity})
    except UnreadableError:
        return {}
    if image.is_own_output or examination.is_disputed:
        return {}
    fingerprint = next(fingerprints(source, image, examination))
    results = Results(image, fingerprint, examination, predictor)
    return {f"{results.key[:24]}-{kind}.dcm": file for kind, file in results.encode().items()}
