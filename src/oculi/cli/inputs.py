"""From the inputs that a user typed to a stream of cases."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.discovery import find_cases
from oculi.datasets.layouts import read_layout
from oculi.io.discovery import MANIFEST_SUFFIXES
from oculi.pipeline.predictor import Predictor


def cases_to_predict(
    inputs: list[Path], volume: Path | None, predictor: Predictor
) -> Iterator[Case]:
    """At least one case. A wrong call or a bad manifest raises now, before any work starts."""
    if volume:
        return iter([_pair(inputs, volume, predictor)])
    if not inputs:
        raise OculiError("Give an INPUT (a file, a folder or a manifest), or --volume.")
    cases = chain.from_iterable([_cases_in(path, predictor) for path in inputs])
    first = next(cases, None)
    if first is None:
        raise OculiError(f"No pictures found in {', '.join(map(str, inputs))}.")
    return chain([first], cases)


def _cases_in(path: Path, predictor: Predictor) -> Iterable[Case]:
    """Only a folder is left to be walked as the run goes."""
    if predictor.takes_volume and (download := read_layout(path, unlabelled=True)):
        return download
    cases = find_cases([path])
    return cases if path.is_dir() else list(cases)


def _pair(inputs: list[Path], volume: Path, predictor: Predictor) -> Case:
    if not predictor.takes_volume:
        raise OculiError(
            f"{predictor.spec.name} takes no volume. "
            "Give --model a model trained with --arch mod-net."
        )
    holds_many = any(path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES for path in inputs)
    if len(inputs) > 1 or holds_many:
        raise OculiError(
            "--volume goes with one image. "
            "For more, use a manifest with 'image' and 'volume' columns."
        )
    return Case(image=inputs[0] if inputs else None, volume=volume)
