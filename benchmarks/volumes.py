"""Time a GAMMA-sized case from files to answer.

It is a 2992 x 2000 photograph and 256 JPEG B-scans of 512 x 992.

    python benchmarks/volumes.py --out runs/volumes [--recipe recipes/gamma.toml] [--model DIR]

With no model it trains one for a single step, since speed does not depend on the weights.
"""

import argparse
import json
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import oculi
from oculi.datasets.samples.volume import draw_volume
from oculi.example import PHOTOGRAPH


def write_case(folder: Path) -> None:
    (folder / "0001").mkdir(parents=True, exist_ok=True)
    field = cv2.resize(cv2.imread(str(PHOTOGRAPH)), (2000, 2000))
    cv2.imwrite(
        str(folder / "0001.jpg"), cv2.copyMakeBorder(field, 0, 0, 496, 496, cv2.BORDER_CONSTANT)
    )
    rng = np.random.default_rng(0)
    volume = draw_volume(rng, has_fluid=True)
    for number in range(256):
        scan = cv2.resize(volume[number * len(volume) // 256], (512, 992)) + rng.normal(
            0, 15, (992, 512)
        )
        cv2.imwrite(
            str(folder / "0001" / f"{number}_image.jpg"), scan.clip(0, 255).astype(np.uint8)
        )


def make_model(case: Path, file: Path | None, run: Path) -> None:
    from oculi.core.case import Case
    from oculi.training.data.sources import Row
    from oculi.training.recipe import DataSource
    from oculi.training.run import train
    from oculi.training.settings import resolve_recipe

    schedule = {"epochs": 1, "batch_size": 2}
    recipe = resolve_recipe(
        file, {"architecture": "mod-net", "pretrained": False, "schedule": schedule}
    )
    splits = zip(
        (recipe.classes or ["a", "b"])[:2] * 2, ("train", "train", "val", "val"), strict=True
    )
    rows = [
        Row(Case(case / "0001.jpg", case / "0001", label, split=split), DataSource())
        for label, split in splits
    ]
    train(rows, recipe, run)


def measure(case: Path, model: Path) -> dict[str, float]:
    def clocked(work: Callable[[], Any]) -> tuple[Any, float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        return work(), time.perf_counter() - wall, time.process_time() - cpu

    predictor, load_wall, load_cpu = clocked(lambda: oculi.load(model))
    records, wall, cpu = zip(
        *(
            clocked(lambda: predictor.predict(case / "0001.jpg", volume=case / "0001"))
            for _ in range(5)
        ),
        strict=True,
    )
    assert all(record.label for record in records), records[0].reason
    return {
        "load_seconds": load_wall,
        "load_cpu_seconds": load_cpu,
        "first_answer_seconds": wall[0],
        "answer_seconds": statistics.median(wall),
        "answer_cpu_seconds": statistics.median(cpu),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        / 1024,  # Linux counts in kilobytes
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--recipe", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()

    case, model = options.out / "case", options.model or options.out / "run" / "model"
    write_case(case)
    # Each step has a fresh process, so that torch's memory is not counted.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        if not options.model and not model.exists():
            pool.submit(make_model, case, options.recipe, model.parent).result()
        figures = pool.submit(measure, case, model).result()
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
