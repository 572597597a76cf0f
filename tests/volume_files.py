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


def make_tomogram(volume, *, sides=None, positions=None, stacks=None, lines=None, **tags):
    """A multi-frame Ophthalmic Tomography object. The lists have a value for each frame."""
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
        if stacks:
            group.FrameContentSequence[0].StackID = stacks[index]
        if lines:
            group.OphthalmicFrameLocationSequence = [Dataset()]
            group.OphthalmicFrameLocationSequence[0].ReferenceCoordinates = [
                float(value) for value in lines[index]
            ]
    return dataset


def encode(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def make_fda(volume, photograph, *, eye, mode=2, uncompressed=None):
    """The chunks of a Topcon file that hold pixels and the eye, 0 for right and 1 for left.

    `uncompressed` names a chunk that holds the B-scans as 16-bit numbers instead.
    """

    def sized(content):
        return struct.pack("<I", len(content)) + content

    count, depth, width = volume.shape
    scans = b"".join(sized(encode(scan, "JPEG2000", no_jp2=True)) for scan in volume)
    fundus = sized(encode(photograph[..., ::-1], "JPEG2000", no_jp2=True))
    chunks = {
        b"@CAPTURE_INFO_02": struct.pack("<B105x6H", eye, 2020, 1, 1, 0, 0, 0),
        b"@PATIENT_INFO_02": struct.pack("<32s32s32s", b"MRN-7", b"Zo\xeb", b"M\xfcller"),
        b"@IMG_JPEG": struct.pack("<B8x3I4x", mode, width, depth, count) + scans,
        b"@IMG_FUNDUS": struct.pack("<4I4s", *photograph.shape[1::-1], 24, 1, b"JPEG") + fundus,
    }
    if uncompressed:
        del chunks[b"@IMG_JPEG"]
        voxels = (volume * np.uint16(257)).astype("<u2").tobytes()
        chunks[uncompressed] = struct.pack("<B4Ix", mode, width, depth, 16, count) + sized(voxels)
    body = b"".join(bytes([len(name)]) + name + sized(content) for name, content in chunks.items())
    return b"FOCTFDA" + struct.pack("<2I", 2, 1000) + body + b"\0"


def raster(count):
    """Each B-scan's start and end."""
    return [(0, index, 6, index) for index in range(count)]


def star(count):
    angles = np.pi * np.arange(count) / count
    return [(3 - np.cos(a), 3 - np.sin(a), 3 + np.cos(a), 3 + np.sin(a)) for a in angles]


def make_vol(intensities, localizer, *, patient=b"MRN-7", pattern=3, lines=raster):
    """A Heidelberg export of a left eye, from intensities of 0 to 1."""
    count, depth, width = intensities.shape
    header = struct.pack("<12s3I3d", b"HSF-OCT-103", width, count, depth, 0.01, 0.1, 0.004)
    header += struct.pack("<2I2dId", *localizer.shape[::-1], 0.01, 0.01, 30, 0)
    header += struct.pack("<4sQiI36x24s", b"OS", 132 * 10**15, pattern, 256, patient)
    scans = [
        struct.pack("<12sI4d", b"HSF-BS-103", 256, *line).ljust(256, b"\0")
        + scan.astype("<f4").tobytes()
        for scan, line in zip(intensities, lines(count), strict=True)
    ]
    return header.ljust(2048, b"\0") + localizer.tobytes() + b"".join(scans)


def make_e2e(scans, localizer, *, eye_record=11, metadata=True, stars=()):
    """A Heidelberg export of (patient, b"R" or b"L", codes), where codes are its 16-bit floats.

    `stars` has the numbers, from 1, of the scans that are radial.
    """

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
            (*ids, -1, eye_record, bytes(4 if eye_record == 3 else 14) + side + bytes(12)),
            (*ids, -1, 2**30, picture(33620481, localizer)),
        ]
        lines = (star if series in stars else raster)(len(codes))
        for index, scan in enumerate(codes):
            meta = struct.pack("<3I4f36x3I", 0, *scan.shape, *lines[index], len(codes), index, 3)
            meta = (meta.ljust(88, b"\0") + struct.pack("<Q", 132 * 10**15)).ljust(428, b"\0")
            items += [(*ids, 2 * index, 10004, meta)] if metadata else []
            items += [(*ids, 2 * index, 2**30, picture(35652097, scan))]
    index, body, start = b"", b"", 36 + 52 + 52 + 44 * len(items)
    for *ids, kind, content in items:
        index += struct.pack("<4I4i4xI4x", 0, start + len(body), len(content), 0, *ids, kind)
        body += struct.pack("<12s12xI4x4i4xI4x", b"MDbData", len(content), *ids, kind) + content
    directories = (struct.pack("<12s24xI12x", name, len(items)) for name in (b"MDbMDir", b"MDbDir"))
    return struct.pack("<12s24x", b"CMDb") + b"".join(directories) + index + body
