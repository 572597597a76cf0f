import contextlib
import io
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from dicom_files import as_jpeg_baseline, make_dicom, to_bytes, wrapping
from picture_files import difference, saved
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from oculi.core.errors import UnreadableError
from oculi.io.photograph import read_photograph


@pytest.fixture
def pixels(retina):
    return retina[200:440, 30:350].copy()


def read(dataset):
    return read_photograph(to_bytes(dataset)).pixels


def compressed(pixels, syntax, **tags):
    dataset = make_dicom(pixels, **tags)
    dataset.compress(syntax)
    return dataset


def jpeg2000(pixels, transform=False, **tags):
    stream = saved(pixels, "JPEG2000", no_jp2=True, mct=int(transform))
    return wrapping(stream, uid.JPEG2000Lossless, pixels, **tags)


def planar(pixels):
    return make_dicom(pixels, PlanarConfiguration=1, PixelData=pixels.transpose(2, 0, 1).tobytes())


def ybr(pixels):
    return make_dicom(np.asarray(Image.fromarray(pixels).convert("YCbCr")), photometric="YBR_FULL")


def palette(pixels):
    image = Image.fromarray(pixels).quantize()
    dataset = make_dicom(np.asarray(image), photometric="PALETTE COLOR")
    table = np.array(image.getpalette(), "<u2").reshape(-1, 3) * 257
    for colour, column in zip(("Red", "Green", "Blue"), table.T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", column.tobytes())
    return dataset


FORMS = {
    "rgb": make_dicom,
    "planar": planar,
    "ybr": ybr,
    "palette": palette,
    "ybr 422 jpeg": lambda pixels: as_jpeg_baseline(make_dicom(pixels)),
    "run-length": lambda pixels: compressed(pixels, uid.RLELossless),
    "jpeg 2000": jpeg2000,
    "jpeg 2000 rct": lambda pixels: jpeg2000(pixels, True, PhotometricInterpretation="YBR_RCT"),
    "jpeg 2000 rct tagged as ybr": lambda pixels: jpeg2000(pixels, True, photometric="YBR_FULL"),
    "high-throughput jpeg 2000": lambda pixels: wrapping(
        imagecodecs.htj2k_encode(pixels, reversible=True), uid.HTJ2KLossless, pixels
    ),
    "jpeg-ls": lambda pixels: wrapping(
        imagecodecs.jpegls_encode(pixels), uid.JPEGLSLossless, pixels
    ),
    "12 bits": lambda pixels: make_dicom(pixels.astype(np.uint16) * 16, bits=12),
    "tomography class": lambda pixels: make_dicom(
        pixels, SOPClassUID=uid.OphthalmicTomographyImageStorage, NumberOfFrames=1
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_colours_are_converted_exactly_once(pixels, form):
    decoded = read(FORMS[form](pixels))
    if form in ("ybr", "ybr 422 jpeg"):
        assert np.abs(decoded.astype(int) - pixels).mean() < 2
    elif form == "palette":
        np.testing.assert_array_equal(decoded, Image.fromarray(pixels).quantize().convert("RGB"))
    elif form == "12 bits":
        np.testing.assert_array_equal(decoded, np.rint(pixels * 16.0 / 4095 * 255))
    else:
        np.testing.assert_array_equal(decoded, pixels)


def test_a_wrapped_jpeg_is_decoded_small_with_the_same_colours(pixels):
    dataset = as_jpeg_baseline(make_dicom(pixels))
    photograph = read_photograph(to_bytes(dataset), short_side=60)
    assert (photograph.width, photograph.height, photograph.scale) == (320, 240, 4)
    assert np.abs(photograph.pixels - pixels.reshape(60, 4, 80, 4, 3).mean((1, 3))).mean() < 1.5
    dataset.PixelData = encapsulate([dataset.PixelData[20:5000]])
    with pytest.raises(UnreadableError, match="truncated"):
        read_photograph(to_bytes(dataset), short_side=60)


@pytest.mark.parametrize(("bits", "kind"), [(8, np.uint8), (12, np.uint16)])
def test_monochrome1_equals_its_twin(pixels, bits, kind):
    grey = pixels[..., 1].astype(kind) << (bits - 8)
    twin = read(make_dicom(grey, photometric="MONOCHROME2", bits=bits))
    assert np.array_equal(
        read(make_dicom(2**bits - 1 - grey, photometric="MONOCHROME1", bits=bits)), twin
    )


def test_each_failure_names_its_cause(pixels):
    empty = make_dicom(pixels)
    del empty.PixelData
    scrambled = jpeg2000(pixels, Manufacturer="Carl Zeiss Meditec")
    scrambled.PixelData = encapsulate([bytes(byte ^ 0x5A for byte in scrambled.PixelData[20:])])
    huge = make_dicom(pixels, Rows=20_000, Columns=20_000)
    frames = make_dicom(np.stack([pixels[..., 0]] * 3), photometric="MONOCHROME2", Modality="OPT")
    video = wrapping(b"\0\0\1\xb3", uid.MPEG2MPML, pixels)
    for dataset, cause in [
        (video, "no codec for the DICOM compression MPEG2"),
        (empty, "no pixels"),
        (scrambled, "Zeiss"),
        (huge, "100 megapixels"),
        (frames, "3 frames"),
    ]:
        with pytest.raises(UnreadableError, match=cause):
            read(dataset)
    with pytest.raises(UnreadableError, match="truncated"):
        read_photograph(to_bytes(make_dicom(pixels))[:-5000])


def test_a_real_jpeg_lossless_file(real_data):
    photograph = read_photograph(real_data / "formats/ophthalmic-photography-jpeg-lossless.dcm")
    assert photograph.pixels.shape == (photograph.height, photograph.width, 3)
    assert photograph.pixels.std() > 10


JFIF = b"\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"


def with_marker(stream, marker):
    """With this in place of the JFIF or Adobe marker, which comes first."""
    (length,) = struct.unpack_from(">H", stream, 4)
    return stream[:2] + marker + stream[4 + length :]


def as_ycbcr(pixels):
    return np.asarray(Image.fromarray(pixels).convert("YCbCr"))


def lossy(pixels, **options):
    return saved(pixels, "JPEG", quality=95, **{"subsampling": 0} | options)


def lossless(pixels):
    return bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1))


STREAMS = {
    "ycbcr": lossy,
    "ycbcr, subsampled": lambda pixels: lossy(pixels, subsampling=1),
    "ycbcr with no marker": lambda pixels: with_marker(lossy(pixels), b""),
    "ycbcr marked as rgb": lambda pixels: lossy(as_ycbcr(pixels), keep_rgb=True),
    "rgb": lambda pixels: lossy(pixels, keep_rgb=True),
    "rgb marked as jfif": lambda pixels: with_marker(lossy(pixels, keep_rgb=True), JFIF),
    "lossless rgb": lossless,
    "lossless rgb marked as jfif": lambda pixels: with_marker(lossless(pixels), JFIF),
    "lossless ycbcr": lambda pixels: lossless(as_ycbcr(pixels)),
}
UNKNOWABLE = [
    # The markers and the tag agree, and both are wrong.
    ("ycbcr marked as rgb", "RGB"),
    ("rgb marked as jfif", "YBR_FULL"),
    ("lossless ycbcr", "RGB"),
]


@pytest.mark.parametrize(
    ("stream", "tag"),
    [(one, tag) for one in STREAMS for tag in ("RGB", "YBR_FULL") if (one, tag) not in UNKNOWABLE],
)
def test_true_colours_whether_the_markers_or_the_tag_is_wrong(retina, pixels, stream, tag):
    syntax = uid.JPEGLosslessSV1 if "lossless" in stream else uid.JPEGBaseline8Bit
    for picture in (pixels, retina[::3, ::3].copy(), retina[260:380, 60:180].copy()):
        content = to_bytes(wrapping(STREAMS[stream](picture), syntax, picture, photometric=tag))
        assert difference(content, picture) < 2


@pytest.mark.parametrize("planar", [1, None])
@pytest.mark.parametrize(
    "form", ["ybr 422 jpeg", "jpeg 2000", "jpeg-ls", "run-length", "high-throughput jpeg 2000"]
)
def test_a_codec_has_its_own_layout_whatever_planar_configuration_says(pixels, form, planar):
    dataset = FORMS[form](pixels)
    dataset.PlanarConfiguration = planar
    if planar is None:
        del dataset.PlanarConfiguration
    assert difference(to_bytes(dataset), pixels) < 2


def test_jpeg_of_12_bits(pixels):
    deep = pixels * np.uint16(16)
    stream = imagecodecs.jpeg8_encode(deep, level=95, bitspersample=12)
    dataset = wrapping(stream, uid.JPEGExtended12Bit, deep, bits=12, photometric="YBR_FULL")
    assert difference(to_bytes(dataset), pixels) < 2


def test_ybr_that_was_unpacked_under_its_old_tag(pixels):
    dataset = ybr(pixels)
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    assert difference(to_bytes(dataset), pixels) < 2


@pytest.mark.parametrize("implicit", [False, True])
def test_no_preamble_and_no_file_meta(retina, implicit):
    dataset = make_dicom(retina, PatientID="7")  # large enough for its pixels to be left on disk
    whole = to_bytes(dataset)
    bare = io.BytesIO()
    del dataset.file_meta
    dataset.save_as(bare, implicit_vr=implicit, little_endian=True)
    for content in (whole[128:], whole[132:], whole[:128] + whole[132:], bare.getvalue()):
        assert difference(content, retina) == 0
        assert read_photograph(content).identity.patient == "7"


def test_a_jpeg_is_measured_by_its_own_header(pixels):
    stream = bytearray(lossy(pixels))
    struct.pack_into(">HH", stream, stream.index(b"\xff\xc0") + 5, 13_000, 13_000)
    wavelets = bytearray(saved(pixels, "JPEG2000", no_jp2=True))
    struct.pack_into(">II", wavelets, 8, 13_000, 13_000)
    for content, syntax, cause in [
        (stream, uid.JPEGBaseline8Bit, "13000 x 13000, past the limit"),
        (wavelets, uid.JPEG2000, "13000 x 13000, past the limit"),
        (lossy(pixels), uid.JPEGBaseline8Bit, "say 64 x 64, but the picture inside is 320 x 240"),
    ]:
        with pytest.raises(UnreadableError, match=cause):
            read(wrapping(content, syntax, pixels[:64, :64]))


def test_a_deflated_file_is_not_inflated_without_bound(pixels):
    dataset = make_dicom(pixels)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    content = to_bytes(dataset)
    assert difference(content, pixels) == 0
    deflate = zlib.compressobj(wbits=-15)
    megabyte = deflate.compress(bytes(2**20)) + deflate.flush(zlib.Z_FULL_FLUSH)
    (meta_length,) = struct.unpack_from("<I", content, 140)
    with pytest.raises(UnreadableError, match="512 MB"):
        read_photograph(content[: 144 + meta_length] + megabyte * 5000)


PUBLIC_FILES = Path(pydicom.__file__).parent / "data/test_files"


@pytest.mark.parametrize(
    ("name", "twin", "tolerance"),
    [
        *[
            (f"SC_rgb_{name}.dcm", "SC_rgb_rle.dcm", 7)
            for name in (
                *("dcmtk_+eb+cr", "dcmtk_+eb+cy+n1", "dcmtk_+eb+cy+n2", "dcmtk_+eb+cy+np"),
                *("dcmtk_+eb+cy+s2", "dcmtk_+eb+cy+s4", "jpeg_dcmtk", "jpeg_lossy_gdcm", "gdcm_KY"),
                *("jls_lossy_line", "jls_lossy_sample"),
            )
        ],
        ("SC_rgb_jpeg_gdcm.dcm", "SC_rgb_rle.dcm", 0),
        ("SC_rgb_rle_16bit.dcm", "SC_rgb_rle.dcm", 0),
        ("SC_rgb_rle_32bit_2frame.dcm", "SC_rgb_rle.dcm", 0),
        ("SC_ybr_full_422_uncompressed.dcm", "SC_rgb_rle.dcm", 3),
        ("SC_rgb_jpeg_app14_dcmd.dcm", "SC_rgb_jpeg_dcmd.dcm", 2),
        ("SC_rgb_small_odd_big_endian.dcm", "SC_rgb_small_odd.dcm", 0),
        *[
            (f"MR_small_{name}.dcm", "MR_small.dcm", 0)
            for name in ("RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless")
        ],
    ],
)
def test_pydicoms_public_files_equal_their_uncompressed_twins(name, twin, tolerance):
    expected = read_photograph(PUBLIC_FILES / twin).pixels
    assert difference(PUBLIC_FILES / name, expected) <= tolerance


def test_every_public_file_that_pydicom_decodes_unaided_has_its_colours():
    compared = 0
    for path in PUBLIC_FILES.glob("*.dcm"):
        expected = None
        with contextlib.suppress(Exception):
            expected = pydicom.pixels.pixel_array(path, index=0)
        if expected is not None and expected.dtype == np.uint8 and expected.ndim == 3:
            assert difference(path, expected) < 0.5, path.name
            compared += 1
    assert compared > 20
