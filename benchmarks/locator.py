"""How often the locator's centre lies within a quarter of a disc diameter of the labelled one.

python benchmarks/locator.py DATA/discs/manifest.csv [--locator DIR] [--split test | --site hrf]
"""

import argparse
import math
from pathlib import Path

import numpy as np

import oculi
from oculi.core.case import Case
from oculi.datasets.manifest import read_manifest

IDRID_DIAMETER = (125 + 138) / 2
"""The median, for the IDRiD rows that have a centre and no box."""


def centre_errors(predictor: oculi.Predictor, cases: list[Case]) -> np.ndarray:
    """In disc diameters. Infinite where no disc was found."""
    errors = []
    for case, record in zip(
        cases, predictor.predict_many(case.image for case in cases), strict=True
    ):
        diameter = (case.width + case.height) / 2 if case.width else IDRID_DIAMETER
        disc = record.disc
        errors.append(
            math.hypot(disc.cx - case.cx, disc.cy - case.cy) / diameter if disc else math.inf
        )
    return np.array(errors)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--locator", default="disc-locator")
    parser.add_argument("--split", default="val")
    parser.add_argument(
        "--site", help="take every row of a site that the locator never saw, instead of a split"
    )
    options = parser.parse_args()
    cases = read_manifest(options.manifest)
    cases = [
        case
        for case in cases
        if (case.site == options.site if options.site else case.split == options.split)
    ]
    errors = centre_errors(oculi.load(locator=options.locator), cases)
    print(
        f"{(errors <= 0.25).sum()} of {len(errors)} within a quarter of a diameter; median {np.median(errors):.3f}"
    )


if __name__ == "__main__":
    main()
