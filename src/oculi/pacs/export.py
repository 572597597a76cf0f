"""The node's results as files, for `oculi predict --dicom`."""

from pathlib import Path

from oculi.core.errors import UnreadableError
from oculi.pacs.files import write_durably
from oculi.pacs.results import Results
from oculi.pacs.source import identify, read_source
from oculi.pipeline.predictor import Examination, Predictor


def result_files(source: Path, examination: Examination, predictor: Predictor) -> dict[str, bytes]:
    """The PDF, the overlay and the structured report for `source`, by file name. Safe in threads.

    The names follow from the image, its patient and the answer. There are no files for a source
    that is not DICOM, that lacks the UIDs to file under, or that is Oculi's own.

    >>> import oculi
    >>> from oculi.example import PHOTOGRAPH
    >>> predictor = oculi.load()
    >>> result_files(PHOTOGRAPH, predictor.examine(PHOTOGRAPH), predictor)  # a JPEG
    {}
    """
    try:
        image = read_source(source)
    except UnreadableError:
        return {}
    if image.is_own_output:
        return {}
    results = Results(image, identify(source, image, examination), examination, predictor)
    return {f"{results.key[:24]}-{kind}.dcm": file for kind, file in results.encode().items()}


def write_results(
    source: Path, examination: Examination, predictor: Predictor, folder: Path
) -> list[Path]:
    """Write `result_files` into a folder."""
    files = result_files(source, examination, predictor)
    for name, content in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        write_durably(folder / name, content)
    return [folder / name for name in files]
