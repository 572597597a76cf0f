"""Which files a command wrote in a folder that has no list of them, as none of format 1 has."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from oculi.io.discovery import RESULTS_MARKER


def unlisted_files(folder: Path, command: str) -> Iterator[str]:
    """The names of the files that are recognisably this command's, relative to the folder."""
    if command in _RECOGNISERS:
        yield from _RECOGNISERS[command](folder)


def _of_predict(folder: Path) -> Iterator[str]:
    if (folder / "overlays" / RESULTS_MARKER).is_file():
        yield from _matching(folder, "", r"results\.(csv|parquet)|report\.html")
        yield from _matching(folder, "", r"\.results\.parquet\.partial")
        yield f"overlays/{RESULTS_MARKER}"
        yield from _matching(folder, "overlays/", r".*-[0-9a-f]{12}\.jpg")
    if (folder / "dicom" / RESULTS_MARKER).is_file():
        yield f"dicom/{RESULTS_MARKER}"
        yield from _matching(folder, "dicom/", r"[0-9a-f]{24}-\w+\.dcm|\.[0-9a-f]{16}\.partial")


def _of_audit(folder: Path) -> Iterator[str]:
    if _begins_with(folder / "audit.json", rb'"format_version": \d+,\s+"data": .*\s+"cases": '):
        yield "audit.json"
    if _begins_with(folder / "audit.html", b"<title>Oculi: audit"):
        yield "audit.html"


def _of_evaluate(folder: Path) -> Iterator[str]:
    if _begins_with(folder / "metrics.json", b'"format": "oculi-evaluation"'):
        yield from _matching(folder, "", r"metrics\.json|predictions\.csv|report\.html")
        yield from _matching(folder, "figures/", r"model-\d+-[\w-]+\.svg")


def _matching(folder: Path, inside: str, pattern: str) -> Iterator[str]:
    if (folder / inside).is_dir():
        with os.scandir(folder / inside) as entries:
            names = (entry.name for entry in entries if entry.is_file())
            yield from (inside + name for name in names if re.fullmatch(pattern, name))


def _begins_with(path: Path, mark: bytes) -> bool:
    """Whether a regular expression matches within the file's first lines."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(mark, file.read(5000)) is not None


_RECOGNISERS = {"predict": _of_predict, "audit": _of_audit, "evaluate": _of_evaluate}
