import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from picture_files import difference, resized, saved
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from oculi.core.errors import UnreadableError
from oculi.io.photograph import read_photograph


@pytest.fixture(scope="module")
def crop(retina):
    return retina[200:440, 30:350].copy()


def pdf(*pages, **options):
    """Each page is a function that draws on a canvas."""
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    for draw in pages:
        canvas.drawString(50, 800, "Fundus report")
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def place(canvas, picture, *box):
    """Bytes go in as they are, and an array without loss."""
    source = io.BytesIO(picture) if isinstance(picture, bytes) else Image.fromarray(picture)
    canvas.drawImage(ImageReader(source), *box)


def test_a_jpeg_comes_out_as_it_went_in(crop):
    jpeg = saved(crop, "JPEG")
    content = pdf(lambda canvas: place(canvas, jpeg, 50, 300, 400, 300))
    assert difference(content, read_photograph(jpeg).pixels) == 0


def test_each_photograph_is_a_frame_and_the_logo_is_none(crop):
    logo = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(logo).ellipse((20, 20, 180, 180), fill="firebrick")
    pictures = [crop, crop[:, ::-1].copy(), crop[::-1].copy()]

    def first(canvas):
        place(canvas, saved(logo, "JPEG", quality=90), 500, 760, 60, 60)
        place(canvas, np.asarray(logo)[:20], 50, 760, 400, 40)
        place(canvas, pictures[0], 20, 400, 280, 210)
        place(canvas, pictures[1], 310, 400, 80, 60)

    content = pdf(first, lambda canvas: place(canvas, pictures[2], 20, 400, 280, 210))
    assert read_photograph(content).frames == 3
    for frame, picture in enumerate(pictures):
        assert difference(content, picture, frame=frame) == 0


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("page_turn", [0, 90])
def test_a_picture_is_turned_as_it_is_printed(crop, page_turn, turn, mirror):
    def draw(canvas):
        canvas.beginForm("photograph", -200, -200, 200, 200)
        canvas.scale(mirror, 1)
        place(canvas, crop, -80, -60, 160, 120)
        canvas.endForm()
        canvas.setPageRotation(page_turn)
        canvas.translate(300, 300)
        canvas.rotate(turn)
        canvas.doForm("photograph")

    printed = np.rot90(crop[:, ::mirror], (turn - page_turn) // 90)
    assert difference(pdf(draw), printed) == 0


def test_a_photograph_that_a_printer_cut_into_strips(predictor, retina):
    def draw(canvas):
        for top in range(0, 705, 47):
            place(canvas, retina[top : top + 47].copy(), 100, 700 - top / 2, 352.5, 23.5)

    assert predictor.predict(pdf(draw)).label == predictor.predict(retina).label


def test_a_pdf_without_a_photograph_or_with_a_password_says_so(crop):
    with pytest.raises(UnreadableError, match="no photograph"):
        read_photograph(pdf(lambda canvas: None))
    with pytest.raises(UnreadableError, match="password"):
        read_photograph(pdf(lambda canvas: place(canvas, crop, 0, 0), encrypt="secret"))
    with pytest.raises(UnreadableError, match="50 pages"):
        read_photograph(pdf(*[lambda canvas: None] * 51))


def test_threads_may_read_pdfs_at_once(crop):
    small = resized(crop, 160, 120)
    content = pdf(lambda canvas: place(canvas, small, 0, 0))
    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(lambda _: difference(content, small), range(60)))
