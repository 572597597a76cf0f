import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from picture_files import difference, png_chunk, saved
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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_gives_the_upright_picture(upright, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    content = saved(STORED[orientation](upright), kind, exif=exif)
    assert difference(content, upright) < 2.5
    reduced = read_photograph(content, short_side=60)
    assert (reduced.width, reduced.height) == (320, 240)
    assert reduced.pixels.shape[:2] == ((60, 80) if kind == "JPEG" else (240, 320))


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
    ],
)
def test_colour_modes_give_the_same_pixels_under_any_suffix(tmp_path, upright, mode, kind, options):
    image = Image.fromarray(upright).convert(mode, palette=Image.Palette.ADAPTIVE)
    path = tmp_path / "눈 é.DCM"
    path.write_bytes(saved(image, kind, **options))
    assert difference(path, upright) < 2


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


@given(kind=st.sampled_from(["JPEG", "PNG", "TIFF", "BMP"]), share=st.floats(0, 0.95))
def test_a_file_cut_short_is_never_read(retina, kind, share):
    content = saved(retina[::4, ::4], kind)
    with pytest.raises(UnreadableError):
        read_photograph(content[: int(share * len(content))], short_side=40)


def test_arrays_of_any_usual_type(upright):
    for array in (upright / 255, upright.astype(np.int64), upright.astype(np.float32)):
        assert difference(array, upright) == 0
    with pytest.raises(UnreadableError, match=r"\(3, 240, 320\)"):
        read_photograph(upright.transpose(2, 0, 1))
