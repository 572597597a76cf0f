"""Small OCT volumes, and the folders that GAMMA and OCTA-500 unpack to."""

import numpy as np
import openpyxl
from PIL import Image


def make_volume(count=5, depth=40, width=56, *, seed=0):
    """A bright, tilted band in speckle. Every B-scan differs from the others."""
    rng = np.random.default_rng(seed)
    scan, row, column = np.ogrid[:count, :depth, :width]
    middle = depth * (0.4 + 0.1 * scan / count + 0.1 * column / width)
    band = 190 * np.exp(-(((row - middle) / (0.08 * depth)) ** 2))
    return (band + rng.uniform(10, 40, band.shape)).astype(np.uint8)


def save_scans(folder, volume, pattern="{}.png", first=1):
    folder.mkdir(parents=True)
    for number, scan in enumerate(volume, start=first):
        Image.fromarray(scan).save(folder / pattern.format(number))
    return folder


def save_sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)


def make_gamma(part, grades, *, first=1, sheet="glaucoma_grading_training_GT.xlsx", photograph=None, volume=None):
    """One part of a download, with a case for each of `grades`: 0, 1 or 2."""
    for number in range(first, first + len(grades)):
        folder = part / "multi-modality_images" / f"{number:04}"
        save_scans(folder / folder.name, make_volume(seed=number) if volume is None else volume, "{}_image.jpg", 0)
        (folder / f"{folder.name}_Sequence").mkdir()
        colours = np.random.default_rng(number).integers(60, 120, (48, 64, 3), np.uint8) * np.uint8([2, 1, 1])
        Image.fromarray(colours if photograph is None else photograph).save(folder / f"{folder.name}.jpg")
    if sheet:
        rows = [[number, *(int(grade == k) for k in range(3))] for number, grade in enumerate(grades, start=first)]
        save_sheet(part / sheet, [["data", "non", "early", "mid_advanced"], *rows])


def make_octa500(root, diseases, *, field="OCTA_6mm", first=10001):
    """As people leave it: each zip in a folder of its own."""
    rows = [["ID", "Sex", "OS/OD", "Age", "Disease"]]
    for number, disease in enumerate(diseases, start=first):
        for kind in ("OCT", "OCTA"):
            save_scans(root / f"{field}_part{number % 2}" / field / kind / str(number), make_volume(), "{}.bmp")
        for kind in ("OCTA(FULL)", "OCTA(ILM_OPL)", "OCT(FULL)"):
            folder = root / f"{field}_part8" / field / "Projection Maps" / kind
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(make_volume(1, 48, 48, seed=number)[0]).save(folder / f"{number}.bmp")
        rows.append([number, "F", "OS" if number % 2 else "OD", 60, disease])
    save_sheet(root / "Label" / field / "Text labels.xlsx", rows)
