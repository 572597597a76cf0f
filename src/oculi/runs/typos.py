"""A typing mistake must not replace the results of hours of work."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.io.files import exists
from oculi.runs.journal import Journal


def refuse_typos(
    cases: Iterable[Case], inputs: Sequence[Path], journal: Journal, results: Path
) -> Iterator[Case]:
    """Pass the cases on, unless none has a file, or a missing input is new since the last run."""
    unchanged = f"The results in {results} are unchanged."
    for path in inputs:
        if not _is_there(path) and not journal.was_named(path):
            raise OculiError(f'No file or folder "{path}". Check its name. {unchanged}')
    remaining = iter(cases)
    passed = []
    for case in remaining:
        passed.append(case)
        if any(path and _is_there(path) for path in (case.image, case.volume)):
            return chain(passed, remaining)
    if passed:
        raise OculiError(
            f'No file "{passed[0].name}", nor any other input. Check the paths. {unchanged}'
        )
    return iter(())


def _is_there(path: Path) -> bool:
    """A broken link is there too: it gets an error record."""
    return os.path.lexists(path) or exists(path)
