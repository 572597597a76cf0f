import gzip
import io

import nibabel
import numpy as np
import pytest
import tifffile
from dicom_files import make_dicom, to_bytes
from hypothesis import given
from hypothesis import strategies as st
from picture_files import zipped
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from volume_files import (
    encode,
    make_e2e,
    make_fda,
    make_tomogram,
    make_vol,
    make_volume,
    raster,
    save_scans,
    star,
)

from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.volumes import is_volume, read_volume, spread

VOLUME = make_volume(12, 40, 56)
PHOTOGRAPH = np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8)


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def compressed(syntax):
    dataset = make_tomogram(VOLUME)
    dataset.file_meta.TransferSyntaxUID = syntax
    if not syntax.is_deflated:
        dataset.PixelData = encapsulate([encode(scan, "JPEG2000", no_jp2=True) for scan in VOLUME])
        dataset["PixelData"].VR = "OB"
    return to_bytes(dataset)


def nifti(voxels, spacing=(1, 1, 1), kind=nibabel.Nifti1Image):
    return kind(voxels, np.diag([*spacing, 1])).to_bytes()


FILES = {
    "npy": lambda: written(np.save, VOLUME),
    "npy in Fortran order": lambda: written(np.save, np.asfortranarray(VOLUME)),
    "npy of floats": lambda: written(np.save, VOLUME / 255),
    "npy of big-endian 16 bits": lambda: written(np.save, (VOLUME * np.uint16(257)).astype(">u2")),
    "tiff": lambda: written(tifffile.imwrite, VOLUME),
    "tiff of 16 bits": lambda: written(
        tifffile.imwrite, VOLUME * np.uint16(257), compression="zlib"
    ),
    "dicom": lambda: to_bytes(make_tomogram(VOLUME)),
    "dicom MONOCHROME1": lambda: to_bytes(make_tomogram(255 - VOLUME, photometric="MONOCHROME1")),
    "dicom JPEG 2000": lambda: compressed(uid.JPEG2000Lossless),
    "dicom deflated": lambda: compressed(uid.DeflatedExplicitVRLittleEndian),
    "dicom out of order": lambda: to_bytes(make_tomogram(VOLUME[::-1], positions=range(12, 0, -1))),
    "nifti": lambda: nifti(VOLUME.T),
    "nifti with B-scans first": lambda: gzip.compress(nifti(VOLUME)),
    "nifti-2 with spacing": lambda: nifti(
        VOLUME.transpose(1, 0, 2), (0.004, 0.1, 0.01), nibabel.Nifti2Image
    ),
    "fda": lambda: make_fda(VOLUME, PHOTOGRAPH, eye=0),
    "fda uncompressed": lambda: make_fda(VOLUME, PHOTOGRAPH, eye=0, uncompressed=b"@IMG_SCAN_03"),
    "fda with only its scans for motion": lambda: make_fda(
        VOLUME, PHOTOGRAPH, eye=0, uncompressed=b"@IMG_MOT_COMP_03"
    ),
    "imagej with one directory": lambda: written(
        tifffile.imwrite, VOLUME, imagej=True, truncate=True, byteorder=">"
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_voxels_by_path_or_bytes(tmp_path, kind):
    content = FILES[kind]()
    (tmp_path / "눈").write_bytes(content)
    assert is_volume(tmp_path / "눈")
    for source in (tmp_path / "눈", tmp_path, content):
        np.testing.assert_array_equal(read_volume(source).scans, VOLUME)
        np.testing.assert_array_equal(read_volume(source, most=3).scans, VOLUME[[2, 6, 10]])
    with pytest.raises(UnreadableError):
        read_volume(content[: len(content) // 2])


@pytest.mark.parametrize("pattern", ["{}.png", "{}_image.BMP", "2024-05-01 eye2 ({}).tif"])
def test_unpadded_names_are_read_in_numeric_order(tmp_path, pattern):
    folder = save_scans(tmp_path / "scans", VOLUME, pattern, first=0)
    for name in ("Thumbs.db", "._1.png", "notes.txt"):
        (folder / name).write_text("x")
    volume = read_volume(folder)
    np.testing.assert_array_equal(volume.scans, VOLUME)
    assert volume.numbers == list(range(12))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: (folder / "7.png").unlink(), "B-scan 7 is missing"),
        (lambda folder: (folder / "7.png").write_bytes(b""), "B-scan 7 is damaged"),
        (lambda folder: (folder / "07.png").write_bytes(b""), "Two files are B-scan 7"),
        (lambda folder: (folder / "fundus.png").write_bytes(b""), "order is unclear"),
        (lambda folder: Image.new("L", (9, 9)).save(folder / "13.png"), "differ in size"),
    ],
)
def test_a_doubtful_folder_names_the_cause(tmp_path, change, message):
    change(save_scans(tmp_path / "scans", VOLUME))
    with pytest.raises(UnreadableError, match=message):
        read_volume(tmp_path / "scans")


def test_only_the_chosen_scans_are_decoded_and_a_reduced_jpeg_matches_a_resized_one(tmp_path):
    large = make_volume(4, 256, 320)
    folder = save_scans(tmp_path / "scans", large, "{}.jpg")
    (folder / "3.jpg").write_bytes(b"not looked at")
    volume = read_volume(folder, most=2, size=(32, 40))
    assert volume.numbers == [2, 4]
    assert np.abs(volume.scans - large[[1, 3]].reshape(2, 32, 8, 40, 8).mean((2, 4))).max() < 3


def test_one_scan_is_a_volume_but_a_photograph_is_not(tmp_path):
    for source in (encode(VOLUME[0], "PNG"), VOLUME[0], np.dstack([VOLUME[0]] * 3)):
        np.testing.assert_array_equal(read_volume(source).scans, VOLUME[:1])
    (tmp_path / "a.png").write_bytes(encode(PHOTOGRAPH, "PNG"))
    assert not is_volume(tmp_path / "a.png")
    with pytest.raises(UnreadableError, match="in colour"):
        read_volume(tmp_path / "a.png")


def test_three_frames_are_not_taken_for_colours():
    np.testing.assert_array_equal(
        read_volume(to_bytes(make_tomogram(VOLUME[:3]))).scans, VOLUME[:3]
    )


def test_each_eye_of_one_file_is_read_on_its_own():
    content = to_bytes(make_tomogram(VOLUME, sides="R" * 5 + "L" * 7, ImageLaterality="B"))
    left = read_volume(content, eye="OS")
    np.testing.assert_array_equal(left.scans, VOLUME[5:])
    assert (left.identity.eye, left.numbers[0]) == ("OS", 6)
    with pytest.raises(UnreadableError, match="both eyes"):
        read_volume(content)


def test_a_dicom_series_is_ordered_by_its_tags_and_must_be_one_patient(tmp_path):
    def save(index, patient):
        tags = {
            "InstanceNumber": index + 1,
            "SeriesInstanceUID": "1.2",
            "PatientID": patient,
            "Laterality": "L",
        }
        (tmp_path / f"IM{9 - index}").write_bytes(
            to_bytes(make_dicom(VOLUME[index], photometric="MONOCHROME2", **tags))
        )

    for index in range(4):
        save(index, "A")
    volume = read_volume(tmp_path)
    np.testing.assert_array_equal(volume.scans, VOLUME[:4])
    assert (volume.identity.eye, volume.identity.patient) == ("OS", "A")
    save(2, "B")
    with pytest.raises(UnreadableError, match="different patients"):
        read_volume(tmp_path)


def test_a_volume_past_two_gigabytes_is_refused_by_its_header():
    npy = written(
        np.lib.format.write_array_header_1_0,
        {"descr": "<f4", "fortran_order": False, "shape": (900,) * 3},
    )
    header = nibabel.Nifti1Header()
    header.set_data_shape((900,) * 3)
    header["vox_offset"] = 352
    dicom = make_tomogram(VOLUME)
    dicom.update({"NumberOfFrames": 3000, "Rows": 1000, "Columns": 1000})
    vol = b"HSF-OCT-103\0" + np.uint32([900] * 3).tobytes() + bytes(2024)
    for content in (npy, gzip.compress(header.binaryblock + bytes(4)), to_bytes(dicom), vol):
        with pytest.raises(UnreadableError, match="2 GB"):
            read_volume(content)


def test_pickles_are_never_loaded():
    with pytest.raises(UnreadableError, match="pickled"):
        read_volume(written(np.save, np.full((2, 8, 8), None)))


def test_decibels_keep_their_contrast():
    scans = read_volume(VOLUME / 10 - 30).scans
    assert np.corrcoef(scans.ravel(), VOLUME.ravel())[0, 1] > 0.999


def test_thinning_gives_what_a_thinned_file_holds():
    thinned = read_volume(VOLUME, size=(32, 56), depth_samples=10)
    np.testing.assert_array_equal(
        thinned.scans, read_volume(VOLUME[:, ::4], size=(32, 56), depth_samples=10).scans
    )


def test_topcon_gives_its_photograph_and_eye():
    volume = read_volume(make_fda(VOLUME, PHOTOGRAPH, eye=1))
    np.testing.assert_array_equal(volume.fundus, PHOTOGRAPH)
    assert volume.identity == Identity(patient="MRN-7", eye="OS", date="2020-01-01")


def test_e2e_gives_the_chosen_eye_of_one_patient():
    def codes(exponent, count):
        return np.full((count, 8, 12), exponent << 10, np.uint16)  # 2 ** (exponent - 63)

    both = [(1, b"R", codes(63, 3)), (1, b"L", codes(57, 4)), (1, b"L", codes(63, 1))]
    left = read_volume(make_e2e(both, VOLUME[0]), eye="OS")
    assert left.scans.shape == (4, 8, 12)
    assert left.identity == Identity(patient="MRN-1", eye="OS", date="2019-04-17")
    assert left.scans == pytest.approx(128, abs=1)  # half way up a logarithmic scale of 2 ** 12
    np.testing.assert_array_equal(left.fundus[..., 0], VOLUME[0])
    with pytest.raises(UnreadableError, match="both eyes"):
        read_volume(make_e2e(both, VOLUME[0]))
    with pytest.raises(UnreadableError, match="several patients"):
        read_volume(make_e2e([both[0], (2, *both[1][1:])], VOLUME[0]), eye="OS")


def test_vol_equals_eyepy(real_data):
    import eyepy

    path = real_data / "formats" / "heidelberg-synthetic.vol"
    expected, volume = eyepy.import_heyex_vol(path), read_volume(path.read_bytes())
    np.testing.assert_array_equal(volume.scans, expected.data)
    assert volume.identity.date == expected.meta["exam_time"][:10]
    np.testing.assert_array_equal(volume.fundus[..., 0], expected.localizer.data)


@given(st.integers(1, 300), st.integers(1, 300))
def test_spread_is_even_and_in_order(wanted, count):
    chosen = spread(wanted, count)
    assert len(set(chosen)) == min(wanted, count)
    assert (
        np.abs(np.add(chosen, 0.5) - (np.arange(wanted) + 0.5) * count / wanted).max() <= 0.5 + 1e-9
    )


CODES = np.random.default_rng(0).integers(48 << 10, 2**16, (6, 16, 24)).astype(np.uint16)
INTENSITIES = np.random.default_rng(0).uniform(0, 1, (6, 16, 24)) ** 4


def test_heidelberg_files_give_the_levels_that_eyepy_gives(tmp_path):
    import eyepy
    from eyepy.io.he.e2e_reader import HeE2eReader
    from eyepy.io.he.vol_reader import vol_format

    (tmp_path / "a.e2e").write_bytes(make_e2e([(1, b"R", CODES)], VOLUME[0]))
    with HeE2eReader(tmp_path / "a.e2e") as reader:
        [series] = [series for series in reader.series if series.slices]
        linear = [one.get_bscan() for place, one in sorted(series.slices.items()) if place >= 0]
    expected = eyepy.core.utils.from_e2e_intensity(np.array(linear, np.float32))
    np.testing.assert_array_equal(read_volume(tmp_path / "a.e2e").scans, expected)

    content = make_vol(INTENSITIES, VOLUME[0])
    linear = np.array([scan.data for scan in vol_format.parse(content).bscans])
    expected = eyepy.core.utils.from_vol_intensity(linear)
    np.testing.assert_array_equal(read_volume(content).scans, expected)


def test_vol_with_an_umlaut():
    volume = read_volume(make_vol(INTENSITIES, VOLUME[0], patient="Müller-7".encode("latin-1")))
    assert volume.identity == Identity(patient="Müller-7", eye="OS", date="2019-04-17")
    assert volume.count == 6


@pytest.mark.parametrize("options", [{"eye_record": 3}, {"eye_record": 59}, {"metadata": False}])
def test_e2e_with_its_eye_elsewhere_or_no_metadata(options):
    volume = read_volume(make_e2e([(1, b"L", CODES)], VOLUME[0], **options))
    assert (volume.identity.eye, volume.count) == ("OS", 6)


def test_e2e_bytes_never_touch_the_disk(monkeypatch):
    content = make_e2e([(1, b"L", CODES)], VOLUME[0])
    monkeypatch.setattr("tempfile.tempdir", "/no such folder")
    assert read_volume(content).count == 6


def test_an_eye_stated_only_in_frame_laterality():
    assert read_volume(to_bytes(make_tomogram(VOLUME, sides="L" * 12))).identity.eye == "OS"


def coded(value):
    code = Dataset()
    code.CodeValue = value
    return [code]


RADIAL = {
    "dicom by its lines": lambda: to_bytes(make_tomogram(VOLUME, lines=star(12))),
    "dicom by its code": lambda: to_bytes(
        make_tomogram(VOLUME, ScanPatternTypeCodeSequence=coded("128282"))
    ),
    "e2e": lambda: make_e2e([(1, b"L", CODES)], VOLUME[0], stars=[1]),
    "vol by its lines": lambda: make_vol(INTENSITIES, VOLUME[0], pattern=0, lines=star),
    "vol by its pattern": lambda: make_vol(INTENSITIES, VOLUME[0], pattern=5),
    "fda": lambda: make_fda(VOLUME, PHOTOGRAPH, eye=0, mode=3),
}


@pytest.mark.parametrize("kind", RADIAL)
def test_a_radial_scan_is_no_volume(kind):
    with pytest.raises(UnreadableError, match="radial"):
        read_volume(RADIAL[kind]())


def test_a_raster_is_read_beside_a_longer_radial_scan():
    content = make_e2e([(1, b"L", CODES), (1, b"L", CODES[:4])], VOLUME[0], stars=[1])
    assert read_volume(content).count == 4
    assert read_volume(to_bytes(make_tomogram(VOLUME, lines=raster(12)))).count == 12


def test_two_stacks_are_never_interleaved():
    def stacks(first):
        positions = [*range(1, first + 1), *range(1, 13 - first)]
        names = "1" * first + "2" * (12 - first)
        return to_bytes(make_tomogram(VOLUME, positions=positions, stacks=names))

    np.testing.assert_array_equal(read_volume(stacks(3)).scans, VOLUME[3:])
    with pytest.raises(UnreadableError, match="stacks"):
        read_volume(stacks(6))


def test_a_cirrus_cube(tmp_path):
    cube = np.zeros((200, 1024, 200), np.uint8)
    cube[:, 700:, :50] = np.arange(200, dtype=np.uint8)[:, None, None]
    path = tmp_path / "P7_Optic Disc Cube 200x200_1-31-2020_9-30-5_OS_sn12_cube_z.img"
    cube.tofile(path)
    assert is_volume(path)
    for source, eye in ((path, "OS"), (cube.tobytes(), None)):
        volume = read_volume(source, most=2)
        np.testing.assert_array_equal(volume.scans, np.rot90(cube[[50, 150]], 2, axes=(1, 2)))
        assert (volume.count, volume.identity.eye) == (200, eye)
    cube[:100].tofile(path)
    with pytest.raises(UnreadableError, match="truncated, or is no Cirrus cube"):
        read_volume(path)


def test_a_folder_of_scans_in_a_zip(tmp_path):
    scans = {f"{number}.png": encode(scan, "PNG") for number, scan in enumerate(VOLUME)}
    one = zipped({f"scan/{name}": scan for name, scan in scans.items()} | {"__MACOSX/a": b""})
    two = zipped({f"{eye}/{name}": scan for name, scan in scans.items() for eye in "RL"})
    (tmp_path / "one.zip").write_bytes(one)
    (tmp_path / "two.zip").write_bytes(two)
    for source in (one, tmp_path / "one.zip", tmp_path / "two.zip/L"):
        np.testing.assert_array_equal(read_volume(source).scans, VOLUME)
    np.testing.assert_array_equal(read_volume(zipped({"a.npy": FILES["npy"]()})).scans, VOLUME)
    with pytest.raises(UnreadableError, match="one folder"):
        read_volume(two)
