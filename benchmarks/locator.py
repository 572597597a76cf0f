"""How well the locator finds discs: labelled ones, swollen ones, and in turned photographs.

    python -m benchmarks.locator DATA [--locator DIR] [--split val|test]

Precision, recall and mAP50 count a box as right if it overlaps the published one by half (IoU).
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.counting import EDEMA, parse_options, print_count, print_heading
from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph
from oculi.models.folder import DEFAULT_LOCATOR, open_model
from oculi.pipeline.fields import Field
from oculi.pipeline.locator import Locator, Sighting

IDRID_DIAMETER = (125 + 138) / 2
"""The median, for the IDRiD rows that have a centre and no box."""
ENGORGED = {"im0214": (310, 308), "im0218": (301, 281), "im0333": (313, 308)}
"""Dark, engorged discs that the locator never saw. Their centres are model-labelled."""


def sight(locator: Locator, image: Path, turns: int = 0) -> list[Sighting]:
    """In the file's pixels, after looking at the photograph with this many quarter turns."""
    field = Field.whole(read_photograph(image))
    pixels: Pixels = np.ascontiguousarray(np.rot90(field.pixels, turns))
    [sightings] = locator.locate([pixels])
    height, width = pixels.shape[:2]
    discs = [sighting.disc for sighting in sightings]
    for _ in range(turns):
        discs = [Disc(height - disc.cy, disc.cx, disc.height, disc.width) for disc in discs]
        height, width = width, height
    pairs = zip(discs, sightings, strict=True)
    return [Sighting(field.to_picture(disc), sighting.logit) for disc, sighting in pairs]


def overlap(first: Disc, second: Disc) -> float:
    """Intersection over union."""
    centres = np.array([[first.cx, first.cy], [second.cx, second.cy]])
    sides = np.array([[first.width, first.height], [second.width, second.height]])
    shared = ((centres + sides / 2).min(0) - (centres - sides / 2).max(0)).clip(0).prod()
    return float(shared / (sides.prod(1).sum() - shared))


def is_near(sighting: Sighting, truth: Disc, diameters: float) -> bool:
    return sighting.logit >= 0 and sighting.disc.distance(truth) <= diameters * truth.diameter


def print_detection(boxes: Iterable[tuple[list[Sighting], Disc]]) -> None:
    photographs = list(boxes)
    logits = np.array([one.logit for seen, _ in photographs for one in seen])
    is_right = np.array(
        [overlap(one.disc, box) >= 0.5 for seen, box in photographs for one in seen]
    )
    is_reported = logits >= 0
    hits = int((is_right & is_reported).sum())
    print_count("Precision", is_right[is_reported])
    print_count("Recall", np.arange(len(photographs)) < hits)
    found_share = is_right.sum() / len(photographs)
    print(f"| mAP50 | | {average_precision_score(is_right, logits) * found_share:.1%} | |")


def main() -> None:
    options = parse_options(__doc__)
    locator = Locator(open_model(options.locator or DEFAULT_LOCATOR))
    cases = read_manifest(options.data / "discs/manifest.csv")
    cases = [case for case in cases if case.split == options.split]
    truths = [
        Disc(case.cx, case.cy, case.width or IDRID_DIAMETER, case.height or IDRID_DIAMETER)
        for case in cases
    ]
    print_heading()
    rows = list(zip(cases, truths, strict=True))
    print_detection((sight(locator, case.image), box) for case, box in rows if case.width)
    for turns in (0, 1):
        near = (is_near(sight(locator, case.image, turns)[0], box, 0.25) for case, box in rows)
        print_count(f"Centre within a quarter of a diameter, turned by {90 * turns}", near)

    rfmid = read_manifest(options.data / "rfmid2/manifest.csv")
    views = [
        [sight(locator, case.image, turns)[0] for turns in range(4)]
        for case in rfmid
        if case.label == EDEMA
    ]
    steady = (all(is_near(one, seen[0].disc, 0.25) for one in seen) for seen in views)
    print_count("RFMiD 2: swollen disc found in one place at all four quarter turns", steady)
    engorged = (
        is_near(sight(locator, options.data / f"stare/images/{name}.jpg", turns)[0], box, 0.5)
        for name, centre in ENGORGED.items()
        for box in [Disc(*centre, 110, 110)]
        for turns in range(4)
    )
    print_count("STARE: three engorged discs found, at four quarter turns each", engorged)


if __name__ == "__main__":
    main()
