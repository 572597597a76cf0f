"""Whether a swollen disc is cleared when it shares a picture with a flat one.

python -m benchmarks.two_eyes DATA/rfmid2/manifest.csv [--model DIR]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

import oculi
from oculi.core.arrays import Pixels
from oculi.core.geometry import resize
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph
from oculi.reports.overlay import encode_jpeg


def on_paper(first: Pixels, second: Pixels, colour: tuple[int, int, int]) -> Pixels:
    """Both on a page with margins and a coloured heading, as a camera's software prints them."""
    height, width = first.shape[:2]
    gap = height // 10
    page = np.full((height + 5 * gap, 2 * width + 3 * gap, 3), colour, np.uint8)
    page[3 * gap : 3 * gap + height, gap : gap + width] = first
    page[3 * gap : 3 * gap + height, 2 * gap + width : 2 * gap + 2 * width] = second
    cv2.putText(page, "Fundus report", (gap, 2 * gap), 2, gap / 30, (20, 60, 160), 3)
    return page


LAYOUTS: dict[str, Callable[[Pixels, Pixels], Pixels]] = {
    "side by side": lambda first, second: np.hstack([first, second]),
    "one above the other": lambda first, second: np.vstack([first, second]),
    "on white paper": lambda first, second: on_paper(first, second, (255, 255, 255)),
    "on tinted paper": lambda first, second: on_paper(first, second, (235, 225, 200)),
}


def pages(swollen: list[Path], flat: list[Path], layout: str) -> Iterator[bytes]:
    """The swollen eye comes first on every other page."""
    for number, (swollen_path, flat_path) in enumerate(zip(swollen, flat, strict=True)):
        first = read_photograph(swollen_path).pixels
        second = resize(read_photograph(flat_path).pixels, first.shape[1], first.shape[0])
        eyes = (first, second) if number % 2 else (second, first)
        yield encode_jpeg(LAYOUTS[layout](*eyes), quality=95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="disc-edema")
    options = parser.parse_args()
    predictor = oculi.load(options.model)
    cases = read_manifest(options.manifest)
    swollen = [case.image for case in cases if case.label == "edema"]
    flat = [case.image for case in cases if case.label == "no_swelling"][: 2 * len(swollen)]
    passed = [Path(one.input) for one in predictor.predict_many(flat) if one.triage == "routine"]

    alone = list(predictor.predict_many(swollen))
    print("alone:", dict(Counter(record.triage.value for record in alone)))
    for layout in LAYOUTS:
        records = list(predictor.predict_many(pages(swollen, passed[: len(swollen)], layout)))
        newly_cleared = [
            before.input
            for before, after in zip(alone, records, strict=True)
            if after.triage == "routine" and before.triage != "routine"
        ]
        both_seen = sum(len(record.other_discs) == 1 for record in records)
        print(f"{layout}:", dict(Counter(record.triage.value for record in records)))
        print(f"  two eyes seen in {both_seen} of {len(records)}; newly cleared: {newly_cleared}")


if __name__ == "__main__":
    main()
