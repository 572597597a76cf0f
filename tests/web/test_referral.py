import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pdf_files import page_text, poppler

from oculi.core.record import DISCLAIMER
from oculi.pipeline.predictor import LOW_CONFIDENCE
from oculi.reports.referral import referral_pdf
from oculi.reports.wording import percent

NOT_HEALTHY = "“No swelling” does not mean healthy: no other eye disease is assessed."

NAMES = [
    "Zoë Müller-Łęcka",
    "Nguyễn Thị Hà",
    "Иванова Ёлка",
    "Παπαδόπουλος",
    "홍길동",
    "山田 たろう",
    "ﾔﾏﾀﾞ",
    "王小明",
]


@pytest.fixture(scope="module")
def examination(predictor, retina):
    return predictor.examine(retina, name="left.jpg")


@pytest.fixture(scope="module")
def unread(predictor):
    return predictor.examine(b"not a picture", name="broken.jpg")


def test_the_page_holds_the_answer_the_details_and_three_pictures(examination, predictor):
    pdf = referral_pdf(
        examination, predictor, details={"Patient ID": "0042", "Eye": "Left", "Unknown": ""}
    )
    text = page_text(pdf)
    for expected in (
        "Patient ID 0042",
        "Eye Left",
        "left.jpg",
        NOT_HEALTHY,
        DISCLAIMER,
        predictor.model_id,
    ):
        assert expected in text
    assert f"No swelling {percent(examination.record.confidence)}" in text
    assert "Unknown" not in text
    assert poppler("pdfimages", pdf, "-list").count("jpeg") == 3


def test_doubtful_edema_is_called_urgent_in_words(examination, predictor):
    record = replace(examination.record, label="edema", status="review", reason=LOW_CONFIDENCE)
    text = page_text(referral_pdf(replace(examination, record=record), predictor))
    assert f"URGENT Disc edema: needs review {LOW_CONFIDENCE}" in text


def test_a_picture_without_a_grade_gives_its_reason_and_clears_nothing(predictor, unread):
    for examination in (unread, predictor.examine(np.zeros((20, 4000, 3), np.uint8))):
        text = page_text(referral_pdf(examination, predictor))
        assert examination.record.reason in text
        assert "Nothing has been ruled out" in text
        assert "No swelling" not in text


def test_each_thread_gets_its_own_name_intact_in_embedded_fonts(unread, predictor):
    def make(name):
        return referral_pdf(
            unread, predictor, details={"Patient": unicodedata.normalize("NFD", name)}
        )

    with ThreadPoolExecutor(8) as pool:
        for name, pdf in zip(NAMES, pool.map(make, NAMES), strict=True):
            assert f"Patient {name} Source" in page_text(pdf)
            assert all(
                line.split()[-5] == "yes" for line in poppler("pdffonts", pdf).splitlines()[2:]
            )


@pytest.mark.parametrize("name", ['<img src="x.png"/><b>A &amp; B', "=1+1", "../../a (b) \\c"])
def test_markup_stays_text(unread, predictor, name):
    examination = replace(unread, record=replace(unread.record, input=name))
    assert (
        page_text(referral_pdf(examination, predictor, details={"Patient": name})).count(name) == 2
    )


@pytest.mark.parametrize("name", ["محمد", "สมชาย", "a\udcff\0"])
def test_letters_that_cannot_be_printed_are_owned_up_to(unread, predictor, name):
    assert "cannot be printed" in page_text(
        referral_pdf(unread, predictor, details={"Patient": name})
    )


def test_long_details_never_push_the_answer_off_the_page(examination, predictor):
    details = {f"Line {number}": "山W" * 5000 for number in range(5)}
    text = page_text(referral_pdf(examination, predictor, details=details))
    assert NOT_HEALTHY in text
    assert predictor.model_id in text


@settings(max_examples=20)
@given(st.dictionaries(st.text(), st.text(), max_size=4))
def test_any_details_give_one_page(unread, predictor, details):
    assert "Cannot be read" in page_text(referral_pdf(unread, predictor, details=details))
