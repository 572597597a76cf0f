"""Small OCT volumes, and the folders that GAMMA and OCTA-500 unpack to."""

import io
import struct

import numpy as np
import openpyxl
from dicom_files import make_dicom
from PIL import Image
from pydicom import Dataset, uid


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


def make_gamma(
    part,
    grades,
    *,
    first=1,
    sheet="glaucoma_grading_training_GT.xlsx",
    photograph=None,
    volume=None,
):
    """One part of a download, with a case for each of `grades`: 0, 1 or 2."""
    for number in range(first, first + len(grades)):
        folder = part / "multi-modality_images" / f"{number:04}"
        save_scans(
            folder / folder.name,
            make_volume(seed=number) if volume is None else volume,
            "{}_image.jpg",
            0,
        )
        (folder / f"{folder.name}_Sequence").mkdir()
        colours = np.random.default_rng(number).integers(60, 120, (48, 64, 3), np.uint8) * np.uint8(
            [2, 1, 1]
        )
        Image.fromarray(colours if photograph is None else photograph).save(
            folder / f"{folder.name}.jpg"
        )
    if sheet:
        rows = [
            [number, *(int(grade == k) for k in range(3))]
            for number, grade in enumerate(grades, start=first)
        ]
        save_sheet(part / sheet, [["data", "non", "early", "mid_advanced"], *rows])


def make_octa500(root, diseases, *, field="OCTA_6mm", first=10001):
    """As people leave it: each zip in a folder of its own."""
    rows = [["ID", "Sex", "OS/OD", "Age", "Disease"]]
    for number, disease in enumerate(diseases, start=first):
        for kind in ("OCT", "OCTA"):
            save_scans(
                root / f"{field}_part{number % 2}" / field / kind / str(number),
                make_volume(),
                "{}.bmp",
            )
        for kind in ("OCTA(FULL)", "OCTA(ILM_OPL)", "OCT(FULL)"):
            folder = root / f"{field}_part8" / field / "Projection Maps" / kind
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(make_volume(1, 48, 48, seed=number)[0]).save(folder / f"{number}.bmp")
        rows.append([number, "F", "OS" if number % 2 else "OD", 60, disease])
    save_sheet(root / "Label" / field / "Text labels.xlsx", rows)


def make_tomogram(volume, *, sides=None, positions=None, **tags):
    """A multi-frame Ophthalmic Tomography object. `sides` and `positions` are given frame by frame."""
    tags = {
        "photometric": "MONOCHROME2",
        "SOPClassUID": uid.OphthalmicTomographyImageStorage,
        **tags,
    }
    dataset = make_dicom(volume, **tags)
    dataset.PerFrameFunctionalGroupsSequence = [Dataset() for _ in volume]
    for index, group in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        if sides:
            group.FrameAnatomySequence = [Dataset()]
            group.FrameAnatomySequence[0].FrameLaterality = sides[index]
        if positions:
            group.FrameContentSequence = [Dataset()]
            group.FrameContentSequence[0].InStackPositionNumber = positions[index]
    return dataset


def encode(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def make_fda(volume, photograph, *, eye):
    """The chunks of a Topcon file that hold pixels and the eye, 0 for right and 1 for left."""

    def sized(content):
        return struct.pack("<I", len(content)) + content

    count, depth, width = volume.shape
    scans = b"".join(sized(encode(scan, "JPEG2000", no_jp2=True)) for scan in volume)
    fundus = sized(encode(photograph[..., ::-1], "JPEG2000", no_jp2=True))
    chunks = {
        b"@CAPTURE_INFO_02": struct.pack("<B105x6H", eye, 2020, 1, 1, 0, 0, 0),
        b"@PATIENT_INFO_02": struct.pack("<32s32s32s", b"MRN-7", b"Zo\xeb", b"M\xfcller"),
        b"@IMG_JPEG": struct.pack("<9x3I4x", width, depth, count) + scans,
        b"@IMG_FUNDUS": struct.pack("<4I4s", *photograph.shape[1::-1], 24, 1, b"JPEG") + fundus,
    }
    body = b"".join(bytes([len(name)]) + name + sized(content) for name, content in chunks.items())
    return b"FOCTFDA" + struct.pack("<2I", 2, 1000) + body + b"\0"


def make_e2e(scans, localizer):
    """A Heidelberg export of (patient, b"R" or b"L", codes), where codes are its 16-bit floats."""

    def picture(kind, pixels):
        return (
            struct.pack("<5I", pixels.nbytes, kind, pixels.size, *pixels.shape) + pixels.tobytes()
        )

    items = []
    for series, (patient, side, codes) in enumerate(scans, start=1):
        ids = (patient, 1, series)
        person = struct.pack("<31s66sIc25s", b"Zo\xeb", b"M\xfcller", 0, b"F", b"MRN-%d" % patient)
        items += [
            (patient, -1, -1, -1, 9, person),
            (*ids, -1, 11, bytes(14) + side + bytes(12)),
            (*ids, -1, 2**30, picture(33620481, localizer)),
        ]
        for index, scan in enumerate(codes):
            meta = struct.pack("<3I52x3I", 0, *scan.shape, len(codes), index, 3).ljust(88, b"\0")
            meta = (meta + struct.pack("<Q", 132 * 10**15)).ljust(428, b"\0")
            items += [
                (*ids, 2 * index, 10004, meta),
                (*ids, 2 * index, 2**30, picture(35652097, scan)),
            ]
    index, body, start = b"", b"", 36 + 52 + 52 + 44 * len(items)
    for *ids, kind, content in items:
        index += struct.pack("<4I4i4xI4x", 0, start + len(body), len(content), 0, *ids, kind)
        body += struct.pack("<12s12xI4x4i4xI4x", b"MDbData", len(content), *ids, kind) + content
    directories = (struct.pack("<12s24xI12x", name, len(items)) for name in (b"MDbMDir", b"MDbDir"))
    return struct.pack("<12s24x", b"CMDb") + b"".join(directories) + index + body
