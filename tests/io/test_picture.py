import io
import struct
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from picture_files import difference, png, png_chunk, resized, saved, tiff
from PIL import Image

from oculi.core.errors import UnreadableError
from oculi.io.photograph import read_photograph

# What a camera stores under each EXIF orientation, given the upright picture.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).transpose(1, 0, 2),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture
def upright(retina):
    return retina[200:440, 30:350].copy()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_gives_the_upright_picture(upright, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    content = saved(STORED[orientation](upright), kind, exif=exif)
    assert difference(content, upright) < 2.5
    reduced = read_photograph(content, short_side=60)
    assert (reduced.width, reduced.height) == (320, 240)
    assert reduced.pixels.shape[:2] == ((60, 80) if kind == "JPEG" else (120, 160))


@pytest.mark.parametrize("factor", [257, 16, 4], ids=["16 bits", "12 bits", "10 bits"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_deep_pictures_are_scaled_not_clipped(upright, suffix, factor):
    deep = upright.astype(np.uint16) * factor
    assert difference(cv2.imencode(suffix, deep[..., ::-1])[1].tobytes(), upright) < 1
    assert difference(cv2.imencode(suffix, deep[..., 0])[1].tobytes(), upright[..., :1]) < 1


@pytest.mark.parametrize("orientation", [3, 6])
def test_deep_pictures_are_turned_upright(upright, orientation):
    deep = STORED[orientation](upright).astype(np.uint16) * 257
    tiff = io.BytesIO()
    tifffile.imwrite(tiff, deep, photometric="rgb", extratags=[(274, "H", 1, orientation)])
    assert difference(tiff.getvalue(), upright) == 0

    exif = Image.Exif()
    exif[274] = orientation
    png = cv2.imencode(".png", deep[..., ::-1])[1].tobytes()
    assert difference(png[:33] + png_chunk(b"eXIf", exif.tobytes()[6:]) + png[33:], upright) == 0


@pytest.mark.parametrize("layout", ["planar", "big-endian"])
def test_deep_tiff_layouts(upright, layout):
    deep, file = upright.astype(np.uint16) * 257, io.BytesIO()
    if layout == "planar":
        tifffile.imwrite(file, deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    else:
        tifffile.imwrite(file, deep, photometric="rgb", byteorder=">")
    assert difference(file.getvalue(), upright) == 0


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("CMYK", "JPEG", {"quality": 95}),
        ("CMYK", "TIFF", {}),
        ("RGB", "JPEG", {"progressive": True, "quality": 95}),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}),
        ("RGB", "BMP", {}),
        ("P", "GIF", {}),
        ("P", "TIFF", {}),
        ("YCbCr", "TIFF", {}),
        ("RGB", "TIFF", {"compression": "jpeg", "quality": 95}),
        ("YCbCr", "TIFF", {"compression": "jpeg", "quality": 95}),
        ("RGB", "JPEG", {"keep_rgb": True, "quality": 95}),
        ("RGB", "WEBP", {"quality": 95}),
        ("RGBA", "WEBP", {"lossless": True}),
        ("RGB", "AVIF", {"quality": 95, "speed": 10}),
        ("RGB", "JPEG2000", {}),
        ("RGBA", "JPEG2000", {"no_jp2": True}),
    ],
)
def test_colour_modes_give_the_same_pixels_under_any_suffix(tmp_path, upright, mode, kind, options):
    image = Image.fromarray(upright).convert(mode, palette=Image.Palette.ADAPTIVE)
    path = tmp_path / "눈 é.DCM"
    path.write_bytes(saved(image, kind, **options))
    assert difference(path, np.asarray(image.convert("RGB"))) < 2


def test_transparent_pixels_are_black(upright):
    alpha = np.full(upright.shape[:2], 255, np.uint8)
    alpha[:50] = 0
    assert (
        difference(saved(np.dstack([upright, alpha]), "PNG"), upright * (alpha[..., None] > 0)) == 0
    )


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 40_000])
def test_past_100_megapixels_is_refused_from_the_header(side):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    with pytest.raises(UnreadableError, match="100 megapixels"):
        read_photograph(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b""))


@given(
    kind=st.sampled_from(["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000"]),
    share=st.floats(0, 0.95),
)
def test_a_file_cut_short_is_never_read(retina, kind, share):
    content = saved(retina[::4, ::4], kind)
    with pytest.raises(UnreadableError):
        read_photograph(content[: int(share * len(content))], short_side=40)


def test_arrays_of_any_usual_type(upright):
    for array in (upright / 255, upright.astype(np.int64), upright.astype(np.float32)):
        assert difference(array, upright) == 0
    with pytest.raises(UnreadableError, match=r"\(3, 240, 320\)"):
        read_photograph(upright.transpose(2, 0, 1))


@pytest.mark.parametrize("orientation", [2, 6, 7])
def test_a_cmyk_tiff_is_turned_once(upright, orientation):
    image = Image.fromarray(STORED[orientation](upright)).convert("CMYK")
    assert difference(saved(image, "TIFF", tiffinfo={274: orientation}), upright) == 0


def test_exif_after_a_pngs_pixels(upright):
    exif = Image.Exif()
    exif[274] = 6
    content = png(np.ascontiguousarray(STORED[6](upright)))
    late = content[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + content[-12:]
    assert difference(late, upright) == 0


def test_a_phones_heic_is_upright_and_may_hold_two_pictures(upright):
    path = Path(__file__).parent / "files/two-pictures.heic"
    assert difference(path, upright) < 2
    assert difference(path, upright[:, ::-1][:201, :301], frame=1) < 2


def test_a_heic_item_whose_type_is_not_text_does_not_crash_the_process():
    content = (Path(__file__).parent / "files/two-pictures.heic").read_bytes()
    with pytest.raises(UnreadableError, match="damaged"):
        read_photograph(content.replace(b"Exif", b"\xaf\x0fif", 1))


@pytest.mark.parametrize("kind", ["GIF", "WEBP"])
def test_each_frame_of_an_animation(upright, kind):
    mirrored = upright[:, ::-1].copy()
    assert difference(saved(upright, kind, mirrored), mirrored, frame=1) < 3


@pytest.mark.parametrize(
    "options",
    [
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "tile": (64, 64), "compression": "lzw"},
        {"bigtiff": True, "compression": "zstd"},
    ],
)
def test_tiff_planes_of_12_bits_with_a_spare_channel(upright, options):
    samples = np.dstack([upright * np.uint16(16), np.zeros(upright.shape[:2], np.uint16)])
    if "planarconfig" in options:
        samples = samples.transpose(2, 0, 1)
    assert difference(tiff(samples, extrasamples=["unspecified"], **options), upright) < 0.5


def test_tiff_alpha_is_applied_once(upright):
    half = np.dstack([upright, np.full(upright.shape[:2], 128, np.uint8)])
    assert difference(tiff(half, extrasamples=["assocalpha"]), upright) == 0
    assert difference(tiff(half, extrasamples=["unassalpha"]), upright / 2) < 0.6


def test_a_tiff_in_which_zero_is_white(upright):
    content = tiff(255 - upright[..., 0], photometric="miniswhite")
    assert difference(content, upright[..., :1]) == 0


def test_deep_and_lossless_jpeg_files(upright):
    deep = upright * np.uint16(16)
    for content in (
        imagecodecs.jpeg8_encode(deep, level=95, bitspersample=12),
        imagecodecs.jpeg8_encode(upright, lossless=True),
        imagecodecs.jpegls_encode(upright),
        imagecodecs.jpeg2k_encode(deep, bitspersample=12),
    ):
        assert difference(bytes(content), upright) < 1.5


JPEG_KINDS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "with restart markers": {"restart_marker_rows": 1},
}


@pytest.mark.parametrize("short_side", [None, 30])
@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_may_lack_its_end_marker(upright, kind, short_side):
    content = saved(upright, "JPEG", **JPEG_KINDS[kind])
    whole = read_photograph(content, short_side=short_side).pixels
    for changed in (content[:-1], content[:-2], content + b"\xff\xda a phone's trailer"):
        assert difference(changed, whole, short_side=short_side) == 0


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_that_lacks_pixels_is_an_error_wherever_it_was_cut(upright, kind):
    content = saved(upright, "JPEG", **JPEG_KINDS[kind])
    at_markers = [content.rfind(marker) for marker in (b"\xff\xda", b"\xff\xc4", b"\xff\xd3")]
    for end in (len(content) - 40, len(content) // 2, *(end for end in at_markers if end > 0)):
        with pytest.raises(UnreadableError, match="truncated"):
            read_photograph(content[:end])


def test_an_end_marker_does_not_mend_a_cut_jpeg_but_a_grey_corner_is_no_cut(upright):
    with pytest.raises(UnreadableError, match="truncated"):
        read_photograph(saved(upright, "JPEG")[:3000] + b"\xff\xd9")
    upright[-64:] = 128
    assert difference(saved(upright, "JPEG", quality=95), upright) < 2


@pytest.mark.parametrize(
    "exif",
    [
        b"not a TIFF header",
        b"II*\0\xff\xff\xff\x7f",
        b"II*\0\x08\0\0\0\x09\0\x12\x01",
        b"II*\0\x08\0\0\0\x01\0" + struct.pack("<HHI4s", 274, 2, 3, b"up") + bytes(4),
    ],
)
def test_malformed_exif_is_passed_over(upright, exif):
    assert difference(saved(upright, "JPEG", quality=95, exif=b"Exif\0\0" + exif), upright) < 2


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (bytes(imagecodecs.jpegxl_encode(np.zeros((8, 8, 3), np.uint8))), "JPEG XL"),
        (saved(np.zeros((8, 8, 3), np.uint8), "PPM"), "Netpbm"),
        (tiff(np.zeros((8, 8), np.uint16), photometric="cfa"), "camera raw"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        (b"8BPS\0\1", "Photoshop"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        (b"CMDb" + bytes(100), "e2e volume"),
        (b"Dear colleague,", "Not a JPEG"),
    ],
)
def test_a_format_that_is_not_read_is_named_and_not_called_damaged(content, name):
    with pytest.raises(UnreadableError, match=name) as caught:
        read_photograph(content)
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_a_large_lossless_picture_is_reduced_as_pillow_would(retina, kind):
    large = resized(retina, 1503, 1202)
    photograph = read_photograph(saved(large, kind, compress_level=1), short_side=200)
    assert (photograph.width, photograph.height) == (1503, 1202)
    expected = np.asarray(Image.fromarray(large).reduce(3))[:400]
    assert np.abs(photograph.pixels.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_reducing_a_large_picture_does_not_hide_its_palette(predictor, retina, mode):
    image = Image.fromarray(resized(retina, 2400, 2400)).quantize(method=Image.Quantize.FASTOCTREE)
    content = saved(image.convert(mode), "BMP")
    assert read_photograph(content, short_side=400).scale > 1
    assert "256 colours" in predictor.predict(content).reason


def test_every_failing_file_gives_the_clean_files_answer(predictor, real_data):
    folder = real_data.parent / "cases/files"
    if not folder.is_dir():
        pytest.skip("needs the failing cases beside the research data")
    clean = predictor.predict(folder / "clean.jpg")
    for path in folder.iterdir():
        record = predictor.predict(path.read_bytes())
        if "256-colours" in path.name:
            assert record.label == clean.label or "256 colours" in record.reason
            continue
        assert record.label == clean.label, path.name
        assert record.probabilities == pytest.approx(clean.probabilities, abs=0.05), path.name
        assert record.disc.distance(clean.disc) < 5, path.name
