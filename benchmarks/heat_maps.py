"""Whether heat maps explain: hide a fifth of each crop, and see how far its answer's odds fall.

    python -m benchmarks.heat_maps DATA [--model DIR] [--split val|test]

The pixels are hidden before normalising, by a blur or by the crop's mean colour.
"""

from collections import defaultdict

import cv2
import numpy as np
from scipy.special import logit

from benchmarks.counting import parse_options
from oculi.core.arrays import Floats, Pixels
from oculi.datasets.manifest import read_manifest
from oculi.models.runtime import Network
from oculi.pipeline.predictor import load
from oculi.pipeline.request import Request

HIDDEN_SHARE = 0.2

FILLS = {
    "blur": lambda square: cv2.GaussianBlur(square, (0, 0), 8),
    "mean colour": lambda square: square.mean((0, 1)).astype(np.uint8),
}


def top_share(scores: Floats, size: int) -> Floats:
    """A mask of the highest fifth of a coarse map: (size, size, 1)."""
    enlarged = cv2.resize(scores.astype(np.float32), (size, size))
    return (enlarged > np.quantile(enlarged, 1 - HIDDEN_SHARE))[..., None]


def main() -> None:
    options = parse_options(__doc__)
    predictor = load(options.model, locator=options.locator)
    spec = predictor.spec
    network = Network(predictor.model)
    size = spec.preprocessing.size
    steps = np.arange(size) - (size - 1) / 2
    centre = top_share(-np.hypot(steps[None], steps[:, None]), size)
    rng = np.random.default_rng(0)

    def run(square: Pixels) -> tuple[Floats, Floats]:
        """Each class's log odds, and its map."""
        [outputs] = network([{"image": spec.preprocessing.normalize(square)}])
        return logit(spec.probabilities(outputs["logits"])), outputs["maps"]

    falls = defaultdict(list)
    correlations = []
    for case in read_manifest(options.data / "kim/manifest.csv"):
        if case.split != options.split:
            continue
        square = predictor.preparer.prepare([Request.of(case.image)])[0].views[0].square
        if square is None:
            continue
        log_odds, maps = run(square)
        answer = log_odds.argmax()
        correlations.append(np.corrcoef(maps.reshape(len(maps), -1))[np.triu_indices(len(maps), 1)])
        masks = [top_share(maps[answer], size), centre, top_share(rng.random((16, 16)), size)]
        for name, fill in FILLS.items():
            after = [run(np.where(mask, fill(square), square))[0][answer] for mask in masks]
            for group in ("all", spec.classes[answer]):
                falls[name, group].append(log_odds[answer] - after)

    print(f"Maps are {maps.shape[1]} x {maps.shape[2]}.")
    print(f"Mean correlation of each pair of classes: {np.mean(correlations, 0).round(2).tolist()}")
    print("| Hidden by | Answers | Hottest fifth | Centre | Random | Hottest is largest |")
    print("|---|---|---|---|---|---|")
    for (name, group), rows in sorted(falls.items()):
        means = " | ".join(f"{fall:.1f}" for fall in np.mean(rows, axis=0))
        wins = (np.argmax(rows, axis=1) == 0).sum()
        print(f"| {name} | {group} | {means} | {wins} of {len(rows)} |")


if __name__ == "__main__":
    main()
