"""How well and how fast the audit matches eyes.

python benchmarks/audit.py recall DATA/kim/manifest.csv     against its `same_eye` column
python benchmarks/audit.py speed 1000 10000 --folder DIR    on drawn eyes, a tenth seen twice
"""

import argparse
import itertools
import resource
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from oculi.audit.findings import audit
from oculi.core.case import Case
from oculi.datasets.groups import group_positions
from oculi.datasets.manifest import read_manifest, write_manifest
from oculi.datasets.samples.fundus import LOOKS, draw_fundus


def pairs(groups: Iterable[list[int]]) -> set[tuple[int, int]]:
    return {pair for group in groups for pair in itertools.combinations(group, 2)}


def measure(manifest: Path) -> None:
    """The audit never reads `same_eye`, and matches eyes without `patient`."""
    cases = read_manifest(manifest)
    started, started_cpu = time.perf_counter(), time.process_time()
    found = pairs(audit(manifest).same_eye)
    wall, cpu = time.perf_counter() - started, time.process_time() - started_cpu
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(cases)} images: {wall:.0f} s, {cpu:.0f} s of CPU, {memory:.0f} MB at most")
    known = pairs(group_positions(case.columns["same_eye"] for case in cases))
    tested = {pair for pair in known if cases[pair[0]].split == "test"}
    print(
        f"  {len(found & known)} of {len(known)} known pairs "
        f"({len(found & tested)} of {len(tested)} in test)"
    )
    for first, second in sorted(found - known):
        print(f"  not known: {cases[first].name}, {cases[second].name}")


def draw_set(folder: Path, count: int) -> Path:
    """Pictures already in `folder` are kept. Drawn eyes test speed, not accuracy."""
    folder.mkdir(parents=True, exist_ok=True)
    cases = []
    for number in range(count):
        is_repeat = number % 10 == 9
        eye, path = number - is_repeat, folder / f"{number}.jpg"
        label = list(LOOKS)[eye % len(LOOKS)]
        if not path.exists():
            pixels = draw_fundus(
                np.random.default_rng(eye), LOOKS[label], size=384, is_right=eye % 2 == 0
            )[0]
            picture = Image.fromarray(pixels)
            if is_repeat:
                picture = picture.rotate(6, Image.Resampling.BICUBIC, translate=(14, -9))
            picture.save(path, quality=90)
        cases.append(Case(image=path, label=label, columns={"same_eye": str(eye)}))
    write_manifest(cases, folder / f"{count}.csv")
    return folder / f"{count}.csv"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("recall").add_argument("manifest", type=Path)
    speed = commands.add_parser("speed")
    speed.add_argument("counts", type=int, nargs="+")
    speed.add_argument("--folder", type=Path, required=True)
    options = parser.parse_args()
    if options.command == "recall":
        measure(options.manifest)
    else:
        for count in options.counts:
            measure(draw_set(options.folder, count))


if __name__ == "__main__":
    main()
