"""The node's results as files, for `oculi predict --dicom`."""

from pathlib import Path

from oculi.core.errors import UnreadableError
from oculi.pacs.files import write_durably
from oculi.pacs.results import Results
from oculi.pacs.source import identify, read_source
from oculi.pipeline.predictor import Examination, Predictor


def write_results(
    source: Path, examination: Examination, predictor: Predictor, folder: Path
) -> list[Path]:
    """Write the PDF, the overlay and the structured report for the examination of `source`. Safe in threads.

    Nothing is written for a file that is not DICOM, that lacks the UIDs to file under, or that is Oculi's own.
    """
    try:
        image = read_source(source)
    except UnreadableError:
        return []
    if image.is_own_output:
        return []
    results = Results(image, identify(source, image, examination), examination, predictor)
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        folder / f"{results.key[:24]}-{kind}.dcm": content
        for kind, content in results.encode().items()
    }
    for path, content in files.items():
        write_durably(path, content)
    return list(files)
