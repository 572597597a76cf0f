"""Every usual save of a sheet gives the same cases, in memory that the table's size bounds."""

import datetime
import os
import tracemalloc
import unicodedata

import openpyxl
import pytest
from sheet_files import WRITERS, edit_part, write_ods, write_xls, write_xlsx

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.discovery import find_cases
from oculi.datasets.loading import load_cases
from oculi.datasets.manifest import read_manifest, write_manifest
from oculi.example import PHOTOGRAPH

ROWS = [
    ["Swollen discs"],
    [],
    ["Image", "Label", "Patient", "Eye", "cx", "cy"],
    ["é 눈.jpg", 1, "007", "Right", 10.5, 20],
    ["b.jpg", 0, 8, "OS", 11, 21],
]
SHEET = "xl/worksheets/sheet1.xml"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def read(folder, text, **columns):
    (folder / "m.csv").write_text(text, encoding="utf-8")
    return read_manifest(folder / "m.csv", columns=columns)


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_kind_of_spreadsheet_gives_the_same_cases(tmp_path, suffix):
    touch(tmp_path, "é 눈.jpg", "b.jpg")
    path = tmp_path / f"labels{suffix}"
    WRITERS[suffix](path, ROWS)
    cases = list(find_cases([path]))
    assert cases == [
        Case(tmp_path / "é 눈.jpg", label="1", patient="007", eye="OD", cx=10.5, cy=20),
        Case(tmp_path / "b.jpg", label="0", patient="8", eye="OS", cx=11, cy=21),
    ]
    assert [case.row for case in cases] == [4, 5]
    assert load_cases(tmp_path) == cases


def test_notes_and_a_manifests_source_do_not_rival_it(tmp_path):
    touch(tmp_path, "flat/a.jpg", "swollen/b.jpg")
    (tmp_path / "README.txt").write_text("Images\nThese are in two folders.\n")
    (tmp_path / "notes.txt").write_bytes("Müller".encode("cp1252"))
    assert [case.label for case in load_cases(tmp_path)] == ["flat", "swollen"]
    write_xls(tmp_path / "labels.xls", [["image", "label"], ["flat/a.jpg", "old"]])
    (tmp_path / "labels.csv").write_text("image,label\nflat/a.jpg,new\n")
    assert [case.label for case in load_cases(tmp_path)] == ["new"]


def test_a_picture_named_like_a_sheet_is_a_picture(tmp_path):
    (tmp_path / "scan.txt").write_bytes(PHOTOGRAPH.read_bytes())
    assert list(find_cases([tmp_path / "scan.txt"])) == [Case(tmp_path / "scan.txt")]


def test_a_date_cell_is_read_whatever_the_order_it_is_shown_in(tmp_path):
    days = [datetime.date(2024, 1, 2), datetime.datetime(2024, 2, 1, 9, 30)]
    write_xlsx(tmp_path / "m.xlsx", [["image", "date"], *(["a.jpg", day] for day in days)])
    assert [case.date for case in read_manifest(tmp_path / "m.xlsx")] == [
        "2024-01-02",
        "2024-02-01",
    ]


def test_ids_that_an_older_format_would_lose_are_refused(tmp_path):
    write_xls(tmp_path / "m.xls", ROWS, number_format="00.00")
    assert len(read_manifest(tmp_path / "m.xls")) == 2
    write_xls(tmp_path / "m.xls", ROWS, number_format="0000")
    with pytest.raises(OculiError, match=r"leading zeros.*Save it as \.xlsx"):
        read_manifest(tmp_path / "m.xls")
    write_ods(tmp_path / "m.ods", ROWS, 'table:number-rows-spanned="2"')
    with pytest.raises(OculiError, match=r"merged.*Save it as \.xlsx"):
        read_manifest(tmp_path / "m.ods")


def test_a_merge_over_the_whole_sheet_adds_no_rows(tmp_path):
    write_xlsx(tmp_path / "m.xlsx", [["image", "patient"], ["a.jpg", "7"], ["b.jpg"]])
    merge = b'</sheetData><mergeCells><mergeCell ref="B2:XFD1048576"/></mergeCells>'
    edit_part(tmp_path / "m.xlsx", SHEET, lambda xml: xml.replace(b"</sheetData>", merge))
    assert [case.patient for case in read_manifest(tmp_path / "m.xlsx")] == ["7", "7"]


def test_a_far_cell_is_refused_by_its_place_unless_it_is_only_formatted(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["image"])
    book.active.append(["a.jpg"])
    book.active["BA1048576"].number_format = "000"
    book.save(tmp_path / "m.xlsx")
    assert len(read_manifest(tmp_path / "m.xlsx")) == 1
    book.active["BA1048576"] = "x"
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(OculiError, match="reaches to BA1048576"):
        read_manifest(tmp_path / "m.xlsx")


@pytest.mark.parametrize("second", ["image,site,patient", "image,patient,site,age"])
def test_a_second_table_with_other_headings_is_neither_misread_nor_lost(tmp_path, second):
    first, *others = read(tmp_path, f"image,patient,site\na.jpg,7,x\n\n{second}\nb.jpg,y,8\n")
    assert (first.patient, first.refusal) == ("7", None)
    assert others[-1].image.name == "b.jpg"
    assert "another table begins in row 4" in others[-1].refusal


def test_rows_are_streamed(tmp_path):
    def peak_memory(rows):
        (tmp_path / "m.csv").write_text("image,patient,age\n" + "img/a.jpg,P123456,61\n" * rows)
        tracemalloc.start()
        next(find_cases([tmp_path / "m.csv"]))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_memory(40_000) < 1.5 * peak_memory(10_000)


def test_a_fault_in_the_last_row_is_refused_before_the_first_case(tmp_path):
    (tmp_path / "m.csv").write_text("image\n" + "a.jpg\n" * 5000 + '"b.jpg\n')
    with pytest.raises(OculiError, match="row 5002"):
        find_cases([tmp_path / "m.csv"])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "m.csv")
    with pytest.raises(OculiError, match="not an ordinary file"):
        find_cases([tmp_path / "m.csv"])


def test_a_bare_name_is_found_in_a_subfolder_unless_it_is_in_two(tmp_path):
    from_a_mac = unicodedata.normalize("NFD", "leeds/é.jpg")
    touch(tmp_path, "top.jpg", "old/top.jpg", from_a_mac, "york/oct/7/1.png", "a/2.jpg", "b/2.jpg")
    (tmp_path / "a" / "loop").symlink_to("..")
    top, found, twice, missing = read(
        tmp_path, "image,volume\ntop.jpg,\né.jpg,7\n2.jpg,\ngone.jpg,\n"
    )
    assert top.image == tmp_path / "top.jpg"
    assert found.image.samefile(tmp_path / from_a_mac)
    assert found.volume == tmp_path / "york/oct/7"
    assert 'the image "2.jpg" is in both "a" and "b"' in twice.refusal
    assert missing.image == tmp_path / "gone.jpg"


def test_a_sheet_with_foreign_headings_is_used_as_it_is(tmp_path):
    text = "Studie 2024\nFoto,Befund,Label,Pat.-Kürzel,Maske 2,Date\na.jpg,flach,x,7,m.png,Mai\n"
    names = {"image": "FOTO", "label": "Befund", "patient": "Pat.-Kürzel"}
    (case,) = read(tmp_path, text, **names, ignore=["date"])
    assert case == Case(tmp_path / "a.jpg", label="flach", patient="7")
    assert not case.faults
    assert case.columns["befund"] == "flach"
    write_manifest([case], tmp_path / "again.csv")
    assert read_manifest(tmp_path / "again.csv") == [case]


def test_each_eyes_column_may_be_named_and_another_ignored(tmp_path):
    text = "rechts,links,alt\na.jpg,b.jpg,c.jpg\n"
    with pytest.raises(OculiError, match=r"'alt' would not be read.*--column ignore="):
        read(tmp_path, text, right_image="rechts", image_os="links")
    cases = read(tmp_path, text, right_image="rechts", image_os="links", ignore="alt")
    assert [(case.image.name, case.eye) for case in cases] == [("a.jpg", "OD"), ("b.jpg", "OS")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"image": "foto", "label": "befnud"}, "no column 'befnud'. Its headings are 'foto', 'bef"),
        ({"image": "fotto"}, "--column image=HEADING, spelt as in the sheet"),
        ({"picture": "foto"}, "the names are image, volume"),
        ({"image": ["foto", "befund"]}, "more than once"),
        ({"image": "foto", "label": "Foto"}, "two names"),
    ],
)
def test_a_wrong_column_is_refused(tmp_path, columns, cause):
    with pytest.raises(OculiError, match=cause):
        read(tmp_path, "Foto,Befund\na.jpg,flach\n", **columns)
