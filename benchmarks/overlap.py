"""How well a model's `seen.json` tells its training pictures from other eyes of the same cameras.

python benchmarks/overlap.py DATA...
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image

from oculi.core.case import Case
from oculi.core.parallel import map_in_order
from oculi.datasets.fingerprints import Seen, describe_seen, take_fingerprint
from oculi.datasets.loading import load_cases

COPIES = 50


def smaller_copy(case: Case, path: Path) -> Case:
    """At 60% of the size, and JPEG quality 75."""
    with Image.open(case.name) as picture:
        size = (round(picture.width * 0.6), round(picture.height * 0.6))
        picture.convert("RGB").resize(size).save(path, quality=75)
    return replace(case, image=path)


def count_recognised(cases: list[Case], seen: Seen) -> int:
    return sum(fingerprint in seen for fingerprint in map_in_order(take_fingerprint, cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="Manifests with a patient column")
    for data in parser.parse_args().data:
        cases = [case for case in load_cases(data, need_labels=False) if case.patient]
        known = set(sorted({str(case.patient) for case in cases})[::2])
        trained_on = [case for case in cases if case.patient in known]
        others = [case for case in cases if case.patient not in known]
        seen = Seen(describe_seen(trained_on))
        with tempfile.TemporaryDirectory() as folder:
            originals = enumerate(trained_on[:COPIES])
            copies = [smaller_copy(case, Path(folder, f"{n}.jpg")) for n, case in originals]
            found = count_recognised(copies, seen)
        print(
            f"{data}: {found} of {len(copies)} copies recognised. "
            f"{count_recognised(others, seen)} of {len(others)} pictures of other patients were "
            f"taken for one of {len(trained_on)}."
        )


if __name__ == "__main__":
    main()
