"""Every different picture in a file is a frame, and nothing else is."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from dicom_files import make_dicom, to_bytes
from picture_files import difference, resized, saved
from PIL import Image, ImageOps

from oculi.core.errors import UnreadableError
from oculi.io.photograph import read_photograph
from oculi.io.volumes import is_volume


@pytest.fixture(scope="module")
def fellow(retina):
    return retina[:, ::-1].copy()


def over_a_subifd(page, below):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(page, subifds=1, subfiletype=1)
        writer.write(below)
    return file.getvalue()


OF_ANY_SIZES = {
    "mpo": lambda first, second: saved(first, "MPO", second, quality=90),
    "tiff": lambda first, second: saved(first, "TIFF", second),
    "subifd": over_a_subifd,
}
OF_ONE_SIZE = {
    "apng": lambda first, second: saved(first, "PNG", second, compress_level=1),
    "apng with a default image": lambda first, second: saved(
        first, "PNG", second, default_image=True, compress_level=1
    ),
    "dicom": lambda first, second: to_bytes(make_dicom(np.stack([first, second]))),
}
FILES = OF_ANY_SIZES | OF_ONE_SIZE


@pytest.mark.parametrize("kind", FILES)
def test_both_eyes_of_a_file_are_graded(predictor, retina, fellow, kind):
    record = predictor.predict(FILES[kind](retina, fellow))
    [other] = record.other_discs
    discs = {finding.frame: finding.disc.cx for finding in (record, other)}
    assert discs == pytest.approx({0: 112, 1: 705 - 112}, abs=15)


@pytest.mark.parametrize("kind", FILES)
def test_a_good_frame_does_not_clear_a_file_whose_other_frame_is_dark(predictor, retina, kind):
    for frames in ((retina, retina // 30), (retina // 30, retina)):
        assert predictor.predict(FILES[kind](*frames)).status == "ungradable"


@pytest.mark.parametrize("side", [600, 300, 80])
@pytest.mark.parametrize("kind", OF_ANY_SIZES)
def test_a_smaller_picture_of_the_other_eye_is_a_frame(retina, fellow, kind, side):
    small = resized(fellow, side, side)
    assert difference(FILES[kind](retina, small), small, frame=1) < 4
    assert difference(FILES[kind](small, retina), retina, frame=1) < 4


def test_a_smaller_picture_that_differs_only_in_its_disc_is_a_frame(retina):
    swollen = retina.copy()
    swollen[240:400, 30:200] = cv2.GaussianBlur(retina, (0, 0), 25)[240:400, 30:200]
    assert read_photograph(saved(retina, "TIFF", resized(swollen, 300, 300))).frames == 2


PREVIEWS = {
    "filtered": lambda pixels: resized(pixels, 160, 160),
    "large": lambda pixels: resized(pixels, 640, 640),
    "unfiltered": lambda pixels: pixels[::8, ::8].copy(),
    "squeezed": lambda pixels: resized(pixels, 160, 120),
    "with bars": lambda pixels: np.asarray(ImageOps.pad(Image.fromarray(pixels), (160, 120))),
    "not turned": lambda pixels: np.rot90(resized(pixels, 160, 160)).copy(),
}


@pytest.mark.parametrize("preview", PREVIEWS)
@pytest.mark.parametrize("kind", OF_ANY_SIZES)
def test_a_preview_is_no_frame_even_if_it_comes_first(retina, kind, preview):
    small = PREVIEWS[preview](retina)
    for content in (FILES[kind](retina, small), FILES[kind](small, retina)):
        photograph = read_photograph(content, short_side=100)
        assert (photograph.frames, photograph.width) == (1, 705)


def test_a_repeated_page_is_one_frame(retina, fellow):
    content = saved(retina, "TIFF", retina, fellow)
    assert read_photograph(content).frames == 2
    assert difference(content, fellow, frame=1) == 0
    with pytest.raises(UnreadableError, match="no frame 2"):
        read_photograph(content, frame=2)


def test_a_gain_map_a_depth_map_and_a_mask_are_no_frames(retina, fellow):
    labelled = Image.fromarray(fellow)
    labelled.encoderinfo = {"xmp": b'<rdf:Description hdrgm:GainMapMax="2.3"/>'}
    masked = io.BytesIO()
    with tifffile.TiffWriter(masked) as writer:
        writer.write(retina)
        writer.write(fellow[..., 0] > 50, subfiletype=4, photometric="mask")
    depth_map = fellow[::2, ::2, 0].copy()
    files = (saved(retina, "MPO", labelled), saved(retina, "MPO", depth_map), masked.getvalue())
    assert [read_photograph(content).frames for content in files] == [1, 1, 1]


def test_a_damaged_second_frame_is_an_error_but_a_removed_one_is_not(predictor, retina, fellow):
    content = saved(retina, "MPO", fellow)
    assert predictor.predict(content[:-5000]).status == "error"
    assert read_photograph(content[: content.rindex(b"\xff\xd8\xff")]).frames == 1


def test_a_malformed_index_loses_no_frame_and_a_trailing_video_adds_none(retina, fellow):
    content = saved(retina, "MPO", fellow)
    video = b"ftypmp42\xff\xd8\xff\xe0" + np.random.default_rng(0).bytes(200_000)
    for changed in (content.replace(b"MPF\0II*", b"MPF\0XX*"), content + video):
        assert read_photograph(changed, short_side=100).frames == 2


def test_too_many_pictures_are_refused_by_their_headers(retina):
    with pytest.raises(UnreadableError, match="more than 100 pictures"):
        read_photograph(saved(retina[:8, :8], "TIFF", *[retina[:8, :8]] * 100))


def test_frames_of_photographs_are_not_a_volume(retina, fellow):
    assert not is_volume(FILES["dicom"](retina, fellow))


def test_the_real_swollen_second_frame(predictor, real_data):
    path = real_data.parent / "cases/never-cleared/swollen-second-frame.jpg"
    if not path.exists():
        pytest.skip("needs the failing cases beside the research data")
    record = predictor.predict(path)
    assert (record.label, record.frame, len(record.other_discs)) == ("edema", 1, 1)
