"""Which B-scans an answer rests on, found by taking each away."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from oculi.inference.pairing import Pair
from oculi.inference.parallel import map_in_order
from oculi.inference.preprocessing import Floats
from oculi.inference.scans import Scans

MOST_PASSES = 16
FAINT = 0.1
"""A fall in log odds smaller than this is not magnified to 1."""


@dataclass(frozen=True)
class ScanEvidence:
    pictures: Scans
    """The B-scans as the network saw them."""
    numbers: list[int]
    importance: list[float]
    """From 0 to 1: how far the label's odds fall without each. All are near 0 if none stands out."""
    heat: Floats
    """The volume branch's Grad-CAM over a B-scan, from 0 to 1."""


def weigh_scans(pair: Pair, log_odds: Callable[[Pair], float]) -> list[float]:
    """Replace each B-scan by the median of the others, which keeps the volume lifelike. Many are taken in runs."""
    scans = pair.scans
    assert scans is not None
    if len(scans) == 1:
        return [1.0]
    runs = np.array_split(np.arange(len(scans)), min(len(scans), MOST_PASSES))

    def without(run: Floats) -> float:
        square = pair.square
        if square is not None and pair.settings.image == "projection":  # the run also drew some of its rows
            square = _hide(square, np.isin(np.arange(len(square)) * len(scans) // len(square), run))
        return log_odds(replace(pair, scans=_hide(scans, run), square=square))

    falls = (log_odds(pair) - np.array(list(map_in_order(without, runs)))).clip(0, None)
    return np.repeat(falls / max(falls.max(), FAINT), [len(run) for run in runs]).tolist()


def _hide(array: Floats, part: Floats) -> Floats:
    result = array.copy()
    result[part] = np.median(np.delete(array, part, axis=0), axis=0)
    return result
