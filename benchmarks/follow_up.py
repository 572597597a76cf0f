"""How well visits align, and how far the score moves when the disc has not changed.

python -m benchmarks.follow_up DATA [--model DIR]

The model's `repeat_spread` is the last figure of the line "spread".
"""

import argparse
import time
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

import oculi
from benchmarks import perturbations
from oculi.core.arrays import Pixels
from oculi.core.case import Case
from oculi.core.parallel import map_in_order
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph
from oculi.pipeline.follow_up import FollowUp, swelling_score

TILE = 48
SEARCH = 12
FINER = 7
HOSTS = ("discs/idrid", "discs/palm", "odir/images", "stare/images")


def vessel_error(result: FollowUp, pixels_across: float) -> float:
    """The median shift that remains, in pixels of the file, found by matching tiles afresh."""

    def vessels(picture: Pixels) -> np.ndarray:
        green = picture[..., 1].astype(np.float32)
        return cv2.GaussianBlur(green, (0, 0), 1) - cv2.GaussianBlur(green, (0, 0), 5)

    first, second = (step.picture for step in result.steps)
    shared = cv2.erode(np.minimum(first, second)[..., 0], np.ones((15, 15))) > 20
    ours, theirs = vessels(first), vessels(second)
    shifts = []
    corners = range(SEARCH, len(first) - TILE - SEARCH, TILE)
    for y, x in ((y, x) for y in corners for x in corners):
        window = np.s_[y - SEARCH : y + TILE + SEARCH, x - SEARCH : x + TILE + SEARCH]
        if shared[window].all():
            tile = ours[y : y + TILE, x : x + TILE]
            fits = cv2.matchTemplate(theirs[window], tile, cv2.TM_CCOEFF_NORMED)
            fits = cv2.resize(fits, None, fx=FINER, fy=FINER, interpolation=cv2.INTER_CUBIC)
            _, best, _, place = cv2.minMaxLoc(fits)
            if best > 0.5:  # the tile holds a vessel
                shifts.append(np.hypot(*((np.add(place, 0.5) / FINER) - 0.5 - SEARCH)))
    return float(np.median(shifts)) * pixels_across / len(first) if shifts else np.inf


def repeats(predictor: oculi.Predictor, eyes: list[list[Case]]) -> None:
    pairs = [pair for shots in eyes for pair in combinations(shots, 2)]
    seconds, errors, changes = [], [], Counter()
    for pair in pairs:
        start = time.perf_counter()
        result = oculi.compare(predictor, pair)
        seconds.append(time.perf_counter() - start)
        changes[result.change and result.change.value] += 1
        if result.same_eye:
            field = predictor.examine(pair[0], explain=False).camera_field
            errors.append(vessel_error(result, max(field.pixels.shape) * field.photograph.scale))
    print(f"repeats: {len(errors)} of {len(pairs)} align; {dict(changes)}")
    print(f"  vessel error: median {np.median(errors):.1f} px; {sum(np.less(errors, 3))} under 3")
    print(f"  seconds for a pair: median {np.median(seconds):.2f}, most {max(seconds):.2f}")


def strangers(predictor: oculi.Predictor, eyes: list[list[Case]]) -> None:
    pairs = [(one[n], other[n]) for one, other in combinations(eyes, 2) for n in range(5)]
    results = map_in_order(lambda pair: oculi.compare(predictor, pair).same_eye, pairs)
    print(f"different eyes: {sum(map(bool, results))} of {len(pairs)} accepted")


def spread(predictor: oculi.Predictor, data: Path, eyes: list[list[Case]], kim: list[Case]) -> None:
    def differences(series: list[list]) -> list[float]:
        found = []
        for shots in series:
            graded = [record for record in predictor.predict_many(shots) if record.label]
            scores = [swelling_score(record, predictor.spec) for record in graded]
            found += [abs(first - second) for first, second in combinations(scores, 2)]
        return found

    palettes = [
        perturbations.palette_of(
            [read_photograph(path).pixels for path in sorted((data / host).iterdir())[:20]]
        )
        for host in HOSTS
    ]
    cameras = [perturbations.recolour(palette) for palette in palettes]
    cameras += [perturbations.rescale(0.8), perturbations.blur(1), perturbations.recompress]
    originals = [read_photograph(case.image).pixels for case in [one[0] for one in eyes] + kim]
    between_shots = differences(eyes)
    between_cameras = differences([[one, *(look(one) for look in cameras)] for one in originals])
    limits = np.quantile(between_shots, 0.99), np.quantile(between_cameras, 0.99)
    print(
        f"spread: 99% of {len(between_shots)} repeats within {limits[0]:.2f}, and of "
        f"{len(between_cameras)} camera changes within {limits[1]:.2f}: {max(limits):.2f}"
    )


def swelling(predictor: oculi.Predictor, eyes: list[list[Case]], swollen: list[Case]) -> None:
    changes = Counter()
    for number, case in enumerate(swollen):
        earlier, later, *_ = eyes[number % len(eyes)]
        discs = [predictor.predict(one.image).disc for one in (case, later)]
        crop, host = (read_photograph(one.image).pixels for one in (case, later))
        if all(discs):
            blended = perturbations.blend(crop, discs[0], host, discs[1])
            result = oculi.compare(predictor, [earlier, blended])
            changes[result.change.value if result.change else result.reason[:40]] += 1
    print(f"a swollen disc blended into the later picture: {dict(changes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="disc-edema")
    options = parser.parse_args()
    predictor = oculi.load(options.model)
    shots = defaultdict(list)
    for case in read_manifest(options.data / "ridb/manifest.csv"):
        shots[case.patient, case.eye].append(case)
    eyes = list(shots.values())
    kim = [case for case in read_manifest(options.data / "kim/manifest.csv") if case.split == "val"]
    spread(predictor, options.data, eyes, kim)
    repeats(predictor, eyes)
    strangers(predictor, eyes)
    swelling(predictor, eyes, [case for case in kim if case.label == "edema"])


if __name__ == "__main__":
    main()
