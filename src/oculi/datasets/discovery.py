"""The files, folders and manifests that a user names, as a stream of cases."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.manifest import stream_manifest
from oculi.datasets.renaming import ColumnNames
from oculi.io.discovery import find_pictures, is_container, is_manifest


def find_cases(inputs: Iterable[Path], *, columns: ColumnNames | None = None) -> Iterator[Case]:
    """One case for each file, each picture in a folder or ZIP, and each row of a manifest.

    A manifest that cannot be used raises now. Folders and rows are read as the cases are taken.

        records = predictor.predict_many(find_cases([Path("clinic"), Path("trial.csv")]))
    """
    return chain.from_iterable([_cases_in(path, columns) for path in inputs])


def _cases_in(path: Path, columns: ColumnNames | None) -> Iterable[Case]:
    if is_manifest(path):
        return stream_manifest(path, columns=columns)
    if is_container(path):
        return (Case(image=file) for file in find_pictures(path))
    return [Case(image=path)]
