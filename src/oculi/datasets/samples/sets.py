"""Write the sample sets. They are the same on every run."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import openpyxl
import pydicom
from PIL import Image
from pydicom import uid

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.manifest import write_manifest
from oculi.datasets.samples.fundus import LOOKS, draw_fundus
from oculi.datasets.samples.trial import write_trial_sheet
from oculi.datasets.samples.volume import draw_volume

PATIENTS = 48
PAIRS = 160
_PAIR_SPLITS = ("train", "train", "train", "val", "test")

_HEADINGS = ("image", "label", "patient", "eye", "site", "sex", "cx", "cy", "width", "height")

README = """\
SYNTHETIC DATA, drawn by `oculi sample-data`. It shows no real eye, and a score on it says
nothing about real eyes.

fundus/labels.xlsx     Both eyes of each patient, with labels, sites and disc boxes. The pictures
                       lie in class folders.
trial.csv              Some of those pictures again, as a German trial of three sites lists them.
paired/manifest.csv    A picture and an OCT volume (B-scan, depth, width) for each case. A picture
                       may have a bright spot, and a volume a dark pocket. The label says whether
                       they agree, so it needs both.
photograph.dcm         One picture as DICOM, to send to `oculi listen`.
"""


def write_samples(folder: Path) -> None:
    """Write every set that `README` describes, over nothing."""
    names = ("README.txt", "fundus", "trial.csv", "paired", "photograph.dcm")
    if taken := [name for name in names if (folder / name).exists()]:
        raise OculiError(
            f"{folder / taken[0]} exists, and nothing is written over. Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.txt").write_text(README)
    write_fundus_set(folder / "fundus")
    write_trial_sheet(folder / "fundus" / "labels.xlsx", folder / "trial.csv")
    write_paired_set(folder / "paired")
    _write_dicom(folder / "photograph.dcm")


def write_fundus_set(folder: Path, patients: int = PATIENTS) -> None:
    """A sheet with no splits, as a researcher first brings one."""
    random = np.random.default_rng(1)
    labels = list(LOOKS)
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Synthetic"
    sheet.append([*_HEADINGS, "synthetic"])
    for number in range(patients):
        patient = f"S{number + 1:03}"
        label = labels[number % 3]
        site = ("north", "south")[number // 3 % 2]
        sex = "FM"[number // 6 % 2]
        (folder / label).mkdir(parents=True, exist_ok=True)
        for eye in ("OD", "OS"):
            pixels, disc = draw_fundus(random, LOOKS[label], size=384, is_right=eye == "OD")
            name = f"{label}/{patient}_{eye}.jpg"
            Image.fromarray(pixels).save(folder / name, quality=92)
            sheet.append([name, label, patient, eye, site, sex, *asdict(disc).values(), "yes"])
    sheet.column_dimensions["A"].width = 34
    sheet.column_dimensions["B"].width = 20
    book.save(folder / "labels.xlsx")


def write_paired_set(folder: Path, pairs: int = PAIRS) -> None:
    """Each split has all four combinations equally, so one input alone is right half the time."""
    random = np.random.default_rng(2)
    cases = []
    for name in ("images", "volumes"):
        (folder / name).mkdir(parents=True)
    for number in range(pairs):
        patient = f"P{number + 1:03}"
        has_spot = bool(number & 1)
        has_fluid = bool(number & 2)
        image = folder / "images" / f"{patient}.jpg"
        volume = folder / "volumes" / f"{patient}.npy"
        pixels, _ = draw_fundus(
            random, LOOKS["no_swelling"], size=160, is_right=True, spot=has_spot
        )
        Image.fromarray(pixels).save(image, quality=92)
        np.save(volume, draw_volume(random, has_fluid=has_fluid))
        label = "agree" if has_spot == has_fluid else "differ"
        split = _PAIR_SPLITS[number // 4 % len(_PAIR_SPLITS)]
        columns = {"spot": str(int(has_spot)), "fluid": str(int(has_fluid)), "synthetic": "yes"}
        cases.append(Case(image, volume, label, patient, eye="OD", split=split, columns=columns))
    write_manifest(cases, folder / "manifest.csv")


def _write_dicom(path: Path) -> None:
    """Secondary Capture, which claims no camera."""
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(dataset, keyword, uid.generate_uid(entropy_srcs=["oculi sample", keyword]))
    unknown_of_patient = ("PatientBirthDate", "PatientSex", "PatientOrientation")
    unknown_of_study = ("StudyDate", "StudyTime", "ReferringPhysicianName", "AccessionNumber")
    for keyword in unknown_of_patient + unknown_of_study:
        setattr(dataset, keyword, "")
    dataset.PatientName = "Synthetic^Sample"
    dataset.PatientID = "SYNTHETIC"
    dataset.StudyID = "1"
    dataset.Modality = "OP"
    dataset.ConversionType = "SYN"
    dataset.Laterality = "R"
    dataset.SeriesNumber = dataset.InstanceNumber = 1
    pixels, _ = draw_fundus(np.random.default_rng(3), LOOKS["edema"], size=384, is_right=True)
    dataset.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
    dataset.save_as(path, enforce_file_format=True)
