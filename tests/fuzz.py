"""Damage a sound file of each format at random. Oculi must give pixels or a reason.

The tests make a short run. For a long one, which also caps memory and time:

    python tests/fuzz.py --rounds 5000 --seed 1 [TARGET ...]
"""

import argparse
import faulthandler
import gzip
import io
import random
import tempfile
import time
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import tifffile
from dicom_files import as_jpeg_baseline, patient_photograph, to_bytes, wrapping
from picture_files import png, resized, saved, tiff, zipped
from PIL import Image
from pydicom import uid
from pydicom.fileset import FileSet
from volume_files import make_e2e, make_fda, make_tomogram, make_vol, make_volume, raster

from oculi.core.errors import UnreadableError
from oculi.example import PHOTOGRAPH
from oculi.io.discovery import find_pictures
from oculi.io.photograph import read_frames
from oculi.io.volumes import read_volume

PIXELS = resized(np.asarray(Image.open(PHOTOGRAPH)), 72, 64)
OTHER = PIXELS[:, ::-1].copy()
VOLUME = make_volume(3, 8, 12)
INDEXED = "PT000000/ST000000/SE000000/IM000000"
"""The file that the DICOMDIR names."""
EXTREMES = (b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\1\0", b"\x7f\xff", b"\1")


def as_photograph(content):
    for photograph in read_frames(content, short_side=16):
        assert photograph.pixels.dtype == np.uint8
        assert photograph.pixels.shape[2] == 3


def as_volume(content):
    scans = read_volume(content, most=2).scans
    assert (scans.dtype, scans.ndim) == (np.uint8, 3)


def as_container(name):
    def read(content):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / name).write_bytes(content)
            (Path(folder) / INDEXED).parent.mkdir(parents=True)
            (Path(folder) / INDEXED).write_bytes(png(PIXELS))
            for path in find_pictures(Path(folder) / name):
                as_photograph(path)

    return read


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def photograph():
    """With fixed UIDs, so that a seed always gives the same bytes."""
    uids = {"SOPInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2", "StudyInstanceUID": "1.1"}
    return patient_photograph(PIXELS, SeriesNumber=1, InstanceNumber=1, **uids)


def dicom_around(stream, syntax):
    return to_bytes(wrapping(stream, syntax, PIXELS, **_uids()))


def _uids():
    return {element.keyword: element.value for element in photograph() if element.VR == "UI"}


def dicomdir():
    disc = FileSet()
    disc.UID = "1.2.4"
    disc.add(photograph())
    with tempfile.TemporaryDirectory() as folder:
        disc.write(folder)
        return (Path(folder) / "DICOMDIR").read_bytes()


def run_length():
    dataset = photograph()
    dataset.compress(uid.RLELossless, generate_instance_uid=False)
    return to_bytes(dataset)


PHOTOGRAPHS = {
    "jpeg": lambda: saved(PIXELS, "JPEG", progressive=True),
    "lossless jpeg": lambda: bytes(imagecodecs.jpeg8_encode(PIXELS, lossless=True)),
    "mpo": lambda: saved(PIXELS, "MPO", OTHER),
    "png": lambda: png(PIXELS * np.uint16(16), sBIT=bytes([12] * 3)),
    "apng": lambda: saved(PIXELS, "PNG", OTHER),
    "tiff": lambda: saved(PIXELS, "TIFF", OTHER[::2, ::2].copy()),
    "tiled tiff": lambda: tiff(PIXELS, tile=(32, 32), compression="lzw"),
    "gif": lambda: saved(PIXELS, "GIF", OTHER),
    "webp": lambda: saved(PIXELS, "WEBP"),
    "jpeg 2000": lambda: saved(PIXELS, "JPEG2000"),
    "heic": (Path(__file__).parent / "io/files/two-pictures.heic").read_bytes,
    "pdf": lambda: saved(PIXELS, "PDF", OTHER, creationDate=None, modDate=None),
    "dicom": lambda: to_bytes(photograph()),
    "dicom jpeg": lambda: to_bytes(as_jpeg_baseline(photograph())),
    "dicom jpeg-ls": lambda: dicom_around(imagecodecs.jpegls_encode(PIXELS), uid.JPEGLSLossless),
    "dicom run-length": run_length,
}
VOLUMES = {
    "npy": lambda: written(np.save, VOLUME),
    "nifti": lambda: nibabel.Nifti1Image(VOLUME, np.eye(4)).to_bytes(),
    "gzip": lambda: gzip.compress(VOLUMES["nifti"](), mtime=0),
    "tiff stack": lambda: written(tifffile.imwrite, VOLUME, photometric="minisblack"),
    "imagej": lambda: written(tifffile.imwrite, make_volume(), imagej=True, truncate=True),
    "tomogram": lambda: to_bytes(
        make_tomogram(VOLUME, sides="LLL", positions=[1, 2, 3], lines=raster(3), **_uids())
    ),
    "vol": lambda: make_vol(VOLUME / 255, VOLUME[0]),
    "e2e": lambda: make_e2e([(1, b"L", VOLUME * np.uint16(257))], VOLUME[0]),
    "fda": lambda: make_fda(VOLUME, PIXELS[:8, :8], eye=0),
    "fds": lambda: make_fda(VOLUME, PIXELS[:8, :8], eye=0, uncompressed=b"@IMG_SCAN_03"),
    "zip of scans": lambda: zipped({f"{n}.png": png(scan) for n, scan in enumerate(VOLUME)}),
}
TARGETS = {
    **{name: (make, as_photograph) for name, make in PHOTOGRAPHS.items()},
    **{name: (make, as_volume) for name, make in VOLUMES.items()},
    "zip": (
        lambda: zipped({"a.png": png(VOLUME[0]), "b.zip": VOLUMES["zip of scans"]()}),
        as_container("a.zip"),
    ),
    "dicomdir": (dicomdir, as_container("DICOMDIR")),
}


def damaged(content, chance):
    """With one to three changes, most of them among the headers at either end."""
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        reach = min(chance.choice([200, 800, len(content)]), len(content))
        place = chance.randint(0, reach)
        place = len(content) - place if chance.random() < 0.25 else place
        noise = chance.choice([chance.choice(EXTREMES), chance.randbytes(chance.randint(1, 4))])
        replaced = chance.choices([len(noise), 0, 40, len(content)], weights=[20, 1, 1, 1])[0]
        content[place : place + replaced] = noise
    return bytes(content)


def fuzz(target, rounds, seed=0, before_each=lambda content: None):
    """Return how many of the damaged files were refused. Any other failure is raised."""
    make, read = TARGETS[target]
    sound = make()
    read(sound)
    chance = random.Random(f"{target} {seed}")
    refused = 0
    for _ in range(rounds):
        content = damaged(sound, chance)
        before_each(content)
        try:
            read(content)
        except UnreadableError as error:
            assert "memory" not in str(error)
            assert not isinstance(error.__cause__, MemoryError)
            assert "4711" not in str(error), "the reason quotes the patient's id"
            refused += 1
    return refused


def main():
    import resource

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--rounds", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3, 2 * 1024**3))
    faulthandler.enable()
    last_input = Path(tempfile.mkdtemp()) / "last-input"
    print(f"If this fails, the file that did it is {last_input}")

    def before_each(content):
        last_input.write_bytes(content)
        faulthandler.dump_traceback_later(20, exit=True)

    for target in arguments.targets:
        start = time.monotonic()
        refused = fuzz(target, arguments.rounds, arguments.seed, before_each)
        print(f"{target}: {refused} refused, in {time.monotonic() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
