"""The photographs, and copies of them in other sizes and formats."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from benchmarks.speed.bench import ROOT, Bench
from oculi.example import PHOTOGRAPH

sys.path.insert(0, str(ROOT / "tests"))
from dicom_files import as_jpeg_baseline, patient_photograph, to_bytes

MOST_PHOTOGRAPHS = 96
CAMERA_SIZES = [(3504, 2336), (3888, 2592), (4288, 2848)]
FORMATS = {"PNG": ".png", "TIFF": ".tif", "DICOM with JPEG": ".dcm"}


def find_photographs(folder: Path | None, scratch: Path) -> list[Path]:
    if folder:
        found = sorted(
            path.resolve() for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg")
        )
        if not found:
            sys.exit(f"No JPEG files in {folder}.")
        return found[:: max(len(found) // MOST_PHOTOGRAPHS, 1)][:MOST_PHOTOGRAPHS]
    paths = [scratch / f"{width}.jpg" for width, _ in CAMERA_SIZES]
    for path, size in zip(paths, CAMERA_SIZES, strict=True):
        ImageOps.pad(Image.open(PHOTOGRAPH), size).save(path, quality=90)
    return paths


def as_dicom(path: Path) -> Any:
    return as_jpeg_baseline(patient_photograph(np.asarray(Image.open(path).convert("RGB"))))


def a_few(bench: Bench) -> list[Path]:
    """Spread over the folder, since converting them all would take longer than timing them."""
    count = min(bench.count(4), len(bench.photographs))
    return [bench.photographs[number * len(bench.photographs) // count] for number in range(count)]


def converted(bench: Bench, suffix: str) -> list[Path]:
    folder = bench.folder()
    for number, source in enumerate(a_few(bench)):
        path, picture = folder / f"{number}{suffix}", Image.open(source)
        if suffix == ".dcm":
            path.write_bytes(to_bytes(as_dicom(source)))
        else:
            picture.save(path, compress_level=3)
    return sorted(folder.iterdir())


def disc_crops(bench: Bench) -> Path:
    """Class folders of 240 px crops, with a manifest. The labels mean nothing."""
    import oculi

    folder, predictor, rng = bench.folder(), oculi.load(), np.random.default_rng(0)
    crops, rows = [], ["image,label,patient,split"]
    for path in a_few(bench):
        if disc := predictor.predict(path).disc:
            half = 1.3 * disc.diameter
            box = (disc.cx - half, disc.cy - half, disc.cx + half, disc.cy + half)
            crops.append(ImageOps.exif_transpose(Image.open(path)).crop(box).resize((240, 240)))
    for label in predictor.spec.classes:
        (folder / label).mkdir()
        for number in range(20):
            crop = crops[number % len(crops)].rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR)
            crop.save(folder / label / f"{number}.jpg", quality=92)
            rows.append(
                f"{label}/{number}.jpg,{label},{label}{number},{'train' if number else 'val'}"
            )
    (folder / "manifest.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder
