"""From the inputs that a user typed to a stream of cases."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.discovery import find_cases
from oculi.datasets.layouts import read_layout
from oculi.datasets.renaming import ColumnNames
from oculi.io.discovery import is_manifest
from oculi.models.clinical import tidy_name
from oculi.pipeline.predictor import Predictor


def cases_to_predict(
    inputs: list[Path],
    volume: Path | None,
    predictor: Predictor,
    *,
    columns: ColumnNames | None = None,
) -> Iterator[Case]:
    """At least one case. A wrong call or a bad manifest raises now, before any work starts."""
    if columns and not any(map(is_manifest, inputs)):
        raise OculiError("--column names a manifest's headings, and no INPUT is a manifest.")
    if volume:
        return iter([_pair(inputs, volume, predictor)])
    if not inputs:
        raise OculiError("Give an INPUT (a file, a folder or a manifest), or --volume.")
    cases = chain.from_iterable([_cases_in(path, predictor, columns) for path in inputs])
    first = next(cases, None)
    if first is None:
        raise OculiError(f"No pictures found in {', '.join(map(str, inputs))}.")
    return chain([first], cases)


def add_history(
    cases: Iterator[Case], texts: list[str], inputs: list[Path], predictor: Predictor
) -> Iterator[Case]:
    """Give every case the values of --clinical. Its inputs must be one patient's files."""
    files = max(len(inputs), 1)
    given = list(islice(cases, files + 1))
    if len(given) > files or any(map(is_manifest, inputs)):
        raise OculiError(
            "--clinical goes with one patient's files. For more, give a manifest those columns."
        )
    history = {}
    for text in texts:
        name, sign, value = text.partition("=")
        if not sign or tidy_name(name) in history:
            raise OculiError(f"--clinical {name}: give each once, as NAME=VALUE, such as age=54.")
        history[tidy_name(name)] = value
    predictor.check_clinical(history)
    return (replace(case, columns=case.columns | history) for case in given)


def _cases_in(path: Path, predictor: Predictor, columns: ColumnNames | None) -> Iterable[Case]:
    if predictor.takes_volume and (download := read_layout(path, unlabelled=True)):
        return download
    return find_cases([path], columns=columns)


def _pair(inputs: list[Path], volume: Path, predictor: Predictor) -> Case:
    if not predictor.takes_volume:
        raise OculiError(
            f"{predictor.spec.name} takes no volume. "
            "Give --model a model trained with --arch mod-net."
        )
    holds_many = any(path.is_dir() or is_manifest(path) for path in inputs)
    if len(inputs) > 1 or holds_many:
        raise OculiError(
            "--volume goes with one image. "
            "For more, use a manifest with 'image' and 'volume' columns."
        )
    return Case(image=inputs[0] if inputs else None, volume=volume)
