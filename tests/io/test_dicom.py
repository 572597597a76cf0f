import numpy as np
import pytest
from commands import predict_records, without
from dicom_files import as_jpeg_baseline, make_dicom, to_bytes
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
    "jpeg 2000": lambda pixels: compressed(pixels, uid.JPEG2000Lossless),
    "jpeg 2000 rct": lambda pixels: compressed(
        pixels, uid.JPEG2000Lossless, PhotometricInterpretation="YBR_RCT"
    ),
    "jpeg-ls": lambda pixels: compressed(pixels, uid.JPEGLSLossless),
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
    scrambled = compressed(pixels, uid.JPEG2000Lossless, Manufacturer="Carl Zeiss Meditec")
    scrambled.PixelData = encapsulate([bytes(byte ^ 0x5A for byte in scrambled.PixelData[20:])])
    huge = make_dicom(pixels, Rows=20_000, Columns=20_000)
    frames = make_dicom(np.stack([pixels[..., 0]] * 3), photometric="MONOCHROME2", Modality="OPT")
    for dataset, cause in [
        (empty, "no pixels"),
        (scrambled, "Zeiss"),
        (huge, "100 megapixels"),
        (frames, "3 frames"),
    ]:
        with pytest.raises(UnreadableError, match=cause):
            read(dataset)
    with pytest.raises(UnreadableError, match="truncated"):
        read_photograph(to_bytes(make_dicom(pixels))[:-5000])


def test_a_missing_codec_names_the_extra(tmp_path, pixels):
    (tmp_path / "IM0001").write_bytes(to_bytes(compressed(pixels, uid.JPEGLSLossless)))
    (record,) = predict_records(tmp_path, status=1, before=without("jpeg_ls", "gdcm", "pylibjpeg"))
    assert "JPEG-LS" in record["reason"]
    assert "[formats]" in record["reason"]


def test_a_real_jpeg_lossless_file(real_data):
    photograph = read_photograph(real_data / "formats/ophthalmic-photography-jpeg-lossless.dcm")
    assert photograph.pixels.shape == (photograph.height, photograph.width, 3)
    assert photograph.pixels.std() > 10
