"""The files, folders and manifests that a user names, as a stream of cases."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.manifest import read_manifest
from oculi.io.discovery import MANIFEST_SUFFIXES, find_pictures


def find_cases(inputs: Iterable[Path]) -> Iterator[Case]:
    """One case for each file, each picture below each folder, and each row of each manifest."""
    for path in inputs:
        if path.is_dir():
            yield from (Case(image=file) for file in find_pictures(path))
        elif path.suffix.lower() in MANIFEST_SUFFIXES:
            yield from read_manifest(path)
        else:
            yield Case(image=path)
