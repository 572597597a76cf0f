"""What an answer rests on: heat maps, and which B-scans mattered."""

from dataclasses import dataclass, replace

import numpy as np

from oculi.core.arrays import Floats
from oculi.core.parallel import map_in_order
from oculi.models.runtime import Tensors
from oculi.models.scans import Scans
from oculi.pipeline.classifier import Classifier
from oculi.pipeline.views import View

MOST_PASSES = 16
FAINT = 0.1
"""A fall in log odds smaller than this is not magnified to 1."""


@dataclass(frozen=True)
class ScanEvidence:
    pictures: Scans
    """The B-scans as the network saw them."""
    numbers: list[int]
    importance: list[float]
    """From 0 to 1: how far the label's odds fall without each. Near 0 if none stands out."""
    heat: Floats
    """The volume branch's Grad-CAM over a B-scan, from 0 to 1."""


def image_heat(classifier: Classifier, view: View, outputs: Tensors, label: str) -> Floats | None:
    """Where the view's square speaks for the label, from 0 to 1. All 0 if no place does."""
    if view.square is None:
        return None
    index = classifier.spec.classes.index(label)
    if classifier.spec.preprocessing.volume:
        return _heat_against_the_rest(outputs["maps"][0], index)
    return _scaled(outputs["maps"][index])


def scan_evidence(
    classifier: Classifier, view: View, outputs: Tensors, label: str
) -> ScanEvidence | None:
    """Weigh the B-scans by taking each away, which costs up to MOST_PASSES more passes."""
    if view.scans is None:
        return None
    index = classifier.spec.classes.index(label)
    return ScanEvidence(
        pictures=view.scans,
        numbers=view.scan_numbers,
        importance=_weigh_scans(classifier, view, outputs, index),
        heat=_heat_against_the_rest(outputs["maps"][1], index),
    )


def _weigh_scans(classifier: Classifier, view: View, outputs: Tensors, index: int) -> list[float]:
    """Each B-scan becomes the median of the others, which keeps the volume lifelike."""
    spec = classifier.spec
    scans = view.scans
    assert scans is not None and spec.preprocessing.volume
    if len(scans) == 1:
        return [1.0]
    is_projected = spec.preprocessing.volume.image == "projection"

    def log_odds(answer: Tensors) -> float:
        logits = answer["logits"] / spec.calibration.temperature
        return float(logits[index] - np.logaddexp.reduce(np.delete(logits, index)))

    def log_odds_without(run: Floats) -> float:
        square = view.square
        if square is not None and is_projected:  # the run also drew some of the square's rows
            scan_of_row = np.arange(len(square)) * len(scans) // len(square)
            square = _hide(square, np.isin(scan_of_row, run))
        [answer] = classifier.run([replace(view, scans=_hide(scans, run), square=square)])
        return log_odds(answer)

    runs = np.array_split(np.arange(len(scans)), min(len(scans), MOST_PASSES))
    falls = log_odds(outputs) - np.array(list(map_in_order(log_odds_without, runs)))
    importance = falls.clip(0, None) / max(falls.max(), FAINT)
    return np.repeat(importance, [len(run) for run in runs]).tolist()


def _hide(array: Floats, part: Floats) -> Floats:
    result = array.copy()
    result[part] = np.median(np.delete(array, part, axis=0), axis=0)
    return result


def _heat_against_the_rest(maps: Floats, index: int) -> Floats:
    return _scaled(maps[index] - maps.mean(axis=0))  # (classes, height, width) to (height, width)


def _scaled(evidence: Floats) -> Floats:
    heat = evidence.clip(0, None)
    return heat / max(heat.max(), 1e-12)
