"""No row or eye of a sheet is lost, and no case gets the wrong patient, eye or day."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.errors import OculiError
from oculi.datasets.loading import load_cases
from oculi.datasets.manifest import read_manifest, write_manifest


def read(folder, text):
    (folder / "m.csv").write_text(text, encoding="utf-8")
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize(
    "text",
    [
        'image,site\na.jpg,North\nb.jpg,"\nc.jpg,"\nd.jpg,South\n',
        'patient;image\n7;a.jpg\n";b.jpg\n";c.jpg\n',
        'volume,patient,eye\na,7,OD\nb,",OS\nc,",OS\n',
        'image,patient,eye\na.jpg,7,OD\nb.jpg,","\n',
        'image,note\na.jpg,\nb.jpg,"hazy\nc.jpg,seen at 20"\n',
    ],
)
def test_quotation_marks_that_would_swallow_a_row_are_refused(tmp_path, text):
    with pytest.raises(OculiError, match=r"row 3: a quotation mark.*ditto"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "note", ["hazy\nretake, later", "\nhazy\n", "a, b", "see x.jpg\nand y.jpg", '5" wide']
)
def test_a_note_in_quotation_marks_is_one_cell(tmp_path, note):
    quoted = note.replace('"', '""')
    cases = read(tmp_path, f'image,note\na.jpg,"{quoted}"\nb.jpg,\n')
    assert [case.columns["note"] for case in cases] == [note.strip(), ""]


@pytest.mark.parametrize("mark", ['""""', "\u201d", "\u3003", "Ditto"])
def test_a_ditto_mark_is_not_a_patient(tmp_path, mark):
    first, second = read(tmp_path, f"image,patient\na.jpg,7\nb.jpg,{mark}\n")
    assert first.refusal is None
    assert "row 3" in second.refusal
    assert "ditto" in second.refusal


@pytest.mark.parametrize(
    "headings",
    [
        "image,image_left",
        "right image,left image",
        "Right-Fundus,Left-Fundus",
        "OD,OS",
        "Photo (R),Photo (L)",
        "RightEye,LeftEye",
        "ImageOD,ImageOS",
    ],
)
def test_a_column_for_each_eye_gives_a_case_for_each(tmp_path, headings):
    rows = "7,7_right.jpg,7_left.jpg\n8,,c.jpg\n9,,\n"
    cases = read(tmp_path, f"patient,{headings}\n{rows}")
    assert [(case.patient, case.eye, case.image and case.image.name) for case in cases] == [
        ("7", "OD", "7_right.jpg"),
        ("7", "OS", "7_left.jpg"),
        ("8", "OS", "c.jpg"),
        ("9", None, None),
    ]
    write_manifest(cases, tmp_path / "again.csv")
    assert read_manifest(tmp_path / "again.csv") == cases


def test_each_eye_takes_its_own_label_and_volume(tmp_path):
    headings = "OS image,OD image,left volume,right volume,left diagnosis,right diagnosis,IOP left"
    cases = read(tmp_path, f"{headings}\na.jpg,b.jpg,a,b,swollen,flat,17\n")
    assert [(case.eye, case.image.name, case.volume.name, case.label) for case in cases] == [
        ("OS", "a.jpg", "a", "swollen"),
        ("OD", "b.jpg", "b", "flat"),
    ]


@pytest.mark.parametrize("cell", ["b.JPG", "other/a.jpg", "IM0002"])
def test_a_column_of_pictures_that_would_go_unread_is_refused(tmp_path, cell):
    (tmp_path / "IM0002").touch()
    rows = "".join(f"{number}.jpg,\n" for number in range(5000))
    with pytest.raises(OculiError, match="column 'fellow' would not be read"):
        read(tmp_path, f"image,fellow\n{rows}img/a.jpg,{cell}\n")


def test_masks_positions_and_repeats_of_the_name_are_not_lost_pictures(tmp_path):
    (case,) = read(tmp_path, "image,file name,disc mask,image left\nimg/a.jpg,a.jpg,m.png,12\n")
    assert case.eye is None


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-04", "2024/1/4 09:30", "2024-01-04T09:30:00Z", "20240104", "2024年1月4日"),
        *("4 Jan 2024", "04-Jan-24", "January 4th, 2024", "Thursday, 4 January 2024"),
    ],
)
def test_a_date_that_can_mean_one_day_is_read(tmp_path, cell):
    (case,) = read(tmp_path, f'image,Visit date\na.jpg,"{cell}"\n')
    assert case.date == "2024-01-04"


@given(
    st.lists(st.dates(datetime.date(1990, 1, 1), datetime.date(2024, 1, 1)), min_size=1),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%d %b %Y"]),
)
def test_a_date_is_right_or_refused_and_one_late_day_settles_the_column(
    tmp_path_factory, days, form
):
    rows = "".join(f"a.jpg,{day:{form}}\n" for day in days)
    cases = read(tmp_path_factory.mktemp("dates"), f"image,date\n{rows}")
    is_settled = "%Y" in form and any(day.day > 12 for day in days)
    for case, day in zip(cases, days, strict=True):
        assert case.date == day.isoformat() or ("could be" in case.refusal and not is_settled)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("7,OD,01/02/2024", "could be 2024-01-02 or 2024-02-01"),
        ("7,OD,31/02/2024", "is not a date"),
        ("7,OD,baseline", "is not a date"),
        ("7,OD (left),", "is not OD, OS"),
        ("1.2E+11,OD,", "was rounded"),
    ],
)
def test_a_cell_that_is_not_understood_refuses_its_row_alone(tmp_path, row, cause):
    bad, good = read(
        tmp_path, f"image,patient,eye,date\na.jpg,{row}\nb.jpg,8,OS (left),2024-05-06\n"
    )
    assert cause in bad.refusal
    assert (good.refusal, good.patient, good.eye, good.date) == (None, "8", "OS", "2024-05-06")


def test_training_and_evaluation_accept_any_date_and_keep_its_text(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "m.csv").write_text("image,label,date\na.jpg,flat,baseline\n")
    (case,) = load_cases(tmp_path / "m.csv")
    assert case.refusal is None
    write_manifest([case], tmp_path / "again.csv")
    assert "baseline" in (tmp_path / "again.csv").read_text()
