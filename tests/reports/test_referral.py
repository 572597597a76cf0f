import json
import re
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from eyes import drawn_eye
from hypothesis import given, settings
from hypothesis import strategies as st
from pdf_files import all_text, page_text, poppler

import oculi
from oculi.core.errors import OculiError
from oculi.core.identity import ConflictError, Identity
from oculi.core.record import DISCLAIMER
from oculi.pipeline.request import Request
from oculi.reports.referral import (
    MOST_LETTERS,
    SYMPTOMS_OVERRIDE,
    AttachedScan,
    Letter,
    image_referral,
    visit_referral,
)
from oculi.reports.wording import percent

MISSING = "cannot be printed"
NAMES = [
    "Zoë Müller-Łęcka",
    "Nguyễn Thị Hà",
    "Иванова Ёлка",
    "Παπαδόπουλος",
    "홍길동",
    "山田 たろう",
    "ﾔﾏﾀﾞ",
    "王小明",
    "สมชาย",
]


@pytest.fixture(scope="module")
def right(predictor, retina):
    return predictor.examine(Request.typed(retina, name="right.jpg", eye="OD", date="2027-01-04"))


@pytest.fixture(scope="module")
def swollen_left(predictor):
    return predictor.examine(Request.typed(drawn_eye("edema"), name="left.jpg", eye="OS"))


@pytest.fixture(scope="module")
def unread(predictor):
    return predictor.examine(Request.typed(b"not a picture", name="broken.jpg", eye="OS"))


def changed(examination, *, patient_name=None, **fields):
    record = replace(examination.record, **fields)
    return replace(examination, record=record, identity=Identity(name=patient_name))


def words_with_places(pdf):
    """(left, right, word) for every word on every page, in points."""
    pattern = r'<word xMin="(\S+)" yMin="\S+" xMax="(\S+)" yMax="\S+">(.*?)</word>'
    found = re.findall(pattern, poppler("pdftotext", pdf, "-", "-bbox"))
    return [(float(left), float(right), word) for left, right, word in found]


def test_one_page_says_who_when_what_was_found_and_what_to_do(predictor, right, swollen_left):
    letter = Letter(referrer="Dr Okafor", history="Headache", notes="6/9", details={"Ward": ""})
    named = changed(right, patient="0042", patient_name="Lovelace, Ada")
    pdf = visit_referral([swollen_left, named], predictor, letter)
    text = page_text(pdf)
    for expected in (
        "Patient Lovelace, Ada",
        "Patient ID 0042",
        "Date 2027-01-04",
        "Referrer Dr Okafor",
        f"URGENT {swollen_left.record.advice} Right eye: No swelling Left eye: Disc edema",
        "History Headache Notes 6/9",
        percent(right.record.confidence),
        DISCLAIMER,
        predictor.model_id,
        "It can miss disease",
    ):
        assert expected in text
    assert "Ward" not in text
    assert MISSING not in text
    places = {word: left for left, _, word in words_with_places(pdf)}
    assert places["right.jpg"] < 297 < places["left.jpg"]
    assert poppler("pdfimages", pdf, "-list").count("jpeg") == 6


def test_a_visit_is_routine_only_with_both_eyes(predictor, right, unread):
    left = changed(right, eye="OS")
    for visit, expected in [
        ([right], "RETAKE There is no photograph of the left eye"),
        ([right, unread], "RETAKE The left eye .* Left eye: Cannot be read"),
        ([changed(right, eye=None)] * 2, "RETAKE Nothing states which eye"),
        ([right, unread, left], "ROUTINE .*symptoms.* Left eye: No swelling"),
    ]:
        assert re.search(expected, all_text(visit_referral(visit, predictor)))


def test_an_urgent_picture_decides_even_if_its_eye_is_unknown(predictor, right, swollen_left):
    visit = [right, changed(right, eye="OS"), changed(swollen_left, eye=None)]
    text = all_text(visit_referral(visit, predictor))
    assert re.search("URGENT .* Eye not stated: Disc edema", text)


@pytest.mark.parametrize(
    "other", [{"patient": "B"}, {"date": "2020-01-01"}, {"patient_name": "Babbage"}]
)
def test_two_patients_or_days_never_share_a_referral(predictor, right, other):
    first = changed(right, patient="A", patient_name="Lovelace")
    with pytest.raises(ConflictError, match=r"Picture 1 \(right.jpg\) and picture 2"):
        visit_referral([first, changed(right, eye="OS", **other)], predictor)


def test_a_site_can_reword_advice_and_symptoms_still_override(predictor, retina, tmp_path):
    folder = shutil.copytree(predictor.model.path, tmp_path / "site")
    spec = json.loads((folder / "model.json").read_bytes())
    spec["policy"]["advice"]["routine"] = "Recall in a year."
    (folder / "model.json").write_text(json.dumps(spec))
    site = oculi.load(folder)
    text = page_text(image_referral(site.examine(retina), site))
    assert f"ROUTINE Recall in a year. {SYMPTOMS_OVERRIDE}" in text


def test_a_picture_without_a_grade_gives_its_reason_and_clears_nothing(predictor, unread):
    for examination in (unread, predictor.examine(np.zeros((20, 4000, 3), np.uint8))):
        text = page_text(image_referral(examination, predictor))
        assert examination.record.reason in text
        assert "Nothing has been ruled out" in text
        assert "ROUTINE" not in text


def test_an_attached_scan_is_marked_as_not_graded(predictor, right):
    scan = AttachedScan(pixels=np.full((90, 200), 99, np.uint8), caption="cube, B-scan 3", eye="OD")
    paired = changed(right, volume="graded.vol", disc_source="user")
    pdf = image_referral(paired, predictor, Letter(scans=[scan]))
    text = all_text(pdf)
    assert "Right eye: OCT B-scan, not graded cube, B-scan 3" in text
    assert "File: right.jpg Volume: graded.vol" in text
    assert "placed by the user" in text
    assert re.search(r"\b200 +90\b", poppler("pdfimages", pdf, "-list"))


def test_long_notes_keep_every_line_and_each_page_names_the_patient(predictor, right):
    notes = [f"{number}: IOP ≥ 21 → review ↑" for number in range(150)]
    letter = Letter(notes="\r\n".join(notes))
    pdf = image_referral(changed(right, patient="MRN-9"), predictor, letter)
    text = poppler("pdftotext", pdf, "-", "-layout")
    assert [" ".join(line.split()) for line in text.splitlines() if "IOP" in line] == notes
    pages = text.split("\f")[:-1]
    assert len(pages) >= 3
    assert all("MRN-9" in page for page in pages)
    assert "ROUTINE" in pages[0]
    with pytest.raises(OculiError, match="Notes has more than 20,000"):
        Letter(notes="x" * (MOST_LETTERS + 1))


def test_text_with_no_spaces_stays_on_the_paper(predictor, right):
    visit = [changed(right, input="Q" * 4000, patient_name="Ж" * 600), changed(right, eye="OS")]
    words = words_with_places(visit_referral(visit, predictor, Letter(notes="Ω" * 3000)))
    text = "".join(word for _, right_edge, word in words if right_edge < 551)
    assert (text.count("Q"), text.count("Ω")) == (4000, 3000)
    assert text.count("Ж") >= 600


def test_each_thread_gets_its_own_name_intact_in_embedded_fonts(unread, predictor):
    def make(name):
        decomposed = unicodedata.normalize("NFD", name)
        return image_referral(changed(unread, patient_name=decomposed), predictor)

    with ThreadPoolExecutor(8) as pool:
        for name, pdf in zip(NAMES, pool.map(make, NAMES), strict=True):
            assert f"Patient {name} " in page_text(pdf)
            fonts = poppler("pdffonts", pdf).splitlines()[2:]
            assert {line.split()[-5] for line in fonts} == {"yes"}


@pytest.mark.parametrize(
    ("name", "font"),
    [("محمد", "Arabic"), ("שרה", "Hebrew"), ("น้ำใจดี", "Thai"), ("क्षितिज", "Devanagari")],
)
def test_other_scripts_print_in_their_own_fonts(unread, predictor, name, font):
    pdf = image_referral(changed(unread, patient_name=name), predictor)
    assert f"NotoSans{font}" in poppler("pdffonts", pdf)
    assert MISSING not in page_text(pdf)


def test_letters_are_joined_and_run_in_their_own_direction(unread, predictor):
    def places(notes):
        words = words_with_places(image_referral(unread, predictor, Letter(notes=notes)))
        return [(left, right, word) for left, right, word in words if word[0] in notes]

    [(left, right, _)] = places("ع")
    [(joined_left, joined_right, _)] = places("ععع")
    assert joined_right - joined_left != pytest.approx(3 * (right - left), abs=0.2)
    first, second = sorted(places("אא בב"), key=lambda place: place[2])
    assert first[0] > second[0] > 500


@pytest.mark.parametrize(
    "name",
    ['<img src="x.png"/><b>A &amp; B', "=1+1", "../a (b) \\c", '#panic() $x$ *a* @b // "c" -- ]'],
)
def test_markup_stays_text(unread, predictor, name):
    examination = changed(unread, input=name, patient_name=name)
    text = page_text(image_referral(examination, predictor, Letter(notes=name)))
    assert text.count(name) == 3


@pytest.mark.parametrize("name", ["ሰላም", "😀", "a\udcff\0"])
def test_letters_that_cannot_be_printed_are_owned_up_to(unread, predictor, name):
    assert MISSING in page_text(image_referral(changed(unread, patient_name=name), predictor))


@settings(max_examples=25)
@given(st.dictionaries(st.text(), st.text(), max_size=4), st.text())
def test_any_text_gives_a_pdf_with_the_answer(unread, predictor, details, notes):
    letter = Letter(details=details, notes=notes)
    assert "Cannot be read" in all_text(image_referral(unread, predictor, letter))
