import csv
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.manifest import read_manifest, write_manifest

CLEAN = """\
image,label,patient,eye,split,cx
img/1.jpg,edema,007,OD,train,10.5
img/é 2.jpg,None,008,OS,val,
"""
FORMS = {
    "clean": CLEAN,
    "Excel's Unicode Text": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "semicolons and a decimal comma": CLEAN.replace(",", ";").replace("10.5", "10,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "stray spaces": CLEAN.replace(",", "\xa0 , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "titles": "Images\nDiscs, by site; 2024\n\n" + CLEAN,
    "full-width letters": CLEAN.replace("OD", "\uff2f\uff24").replace(
        "10.5", "\uff11\uff10\uff0e\uff15"
    ),
    "backslashes": CLEAN.replace("/", "\\"),
    "an index column": "".join(
        f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())
    ),
    "two files joined": CLEAN.replace("10.5\n", "10.5\n" + CLEAN.splitlines(keepends=True)[0]),
    "other headings": CLEAN.replace(
        "image,label,patient,eye", "File Name,Diagnosis,Patient_ID,EYE"
    ),
    "other words": CLEAN.replace("OD,train", "Right,Training").replace(
        "OS,val,", "l,Validation,N/A"
    ),
}


def expected(folder):
    return [
        Case(
            image=folder / "img/1.jpg",
            label="edema",
            patient="007",
            eye="OD",
            split="train",
            cx=10.5,
        ),
        Case(image=folder / "img/é 2.jpg", label="None", patient="008", eye="OS", split="val"),
    ]


def read(folder, text):
    (folder / "m.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize("form", FORMS)
def test_a_csv_as_people_save_it_gives_the_clean_result(tmp_path, form):
    cases = read(tmp_path, FORMS[form])
    assert cases == expected(tmp_path)
    assert not any(case.faults for case in cases)


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this study"])
    sheet = book.create_sheet("cases")
    sheet.append([None, "Swollen discs"])
    sheet.append([])
    sheet.append([None, "Image", "Label", "Patient", "Grade"])
    sheet.append([None, "a.jpg", 1.0, 7, 2.5])
    sheet.append([None, "b.jpg", 0, None, True])
    sheet["D4"].number_format = "000"
    sheet.merge_cells("D4:D5")
    sheet["A1048576"].number_format = "0.0"
    book.save(tmp_path / "m.xlsx")
    cases = read_manifest(tmp_path / "m.xlsx")
    assert [(case.row, case.label, case.patient, case.columns["grade"]) for case in cases] == [
        (4, "1", "007", "2.5"),
        (5, "0", "007", "TRUE"),
    ]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(OculiError, match="'cases', 'cases Copy' all list cases"):
        read_manifest(tmp_path / "m.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no 'image' or 'volume' column"),
        ("image,label\n", "no rows"),
        ("image,Image\na,b\n", "could each be the image"),
        ('image,label\na.jpg,x\nb.jpg,"y\nc.jpg,z\n', "row 3: a quotation mark"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("image\n" + "," * 100_000, "a line of 100,000 characters"),
        (b"PK\3\4 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(OculiError, match=cause):
        read(tmp_path, content)


def test_cells_that_prediction_does_not_use_do_not_stop_it(tmp_path):
    (case,) = read(
        tmp_path, "image,eye,split,cx,cy,patient\ngone.jpg,2,fold 1,wide,1.234,1.2E+11,surplus\n"
    )
    assert case == Case(image=tmp_path / "gone.jpg")
    assert len(case.faults) == 6
    assert case.columns["split"] == "fold 1"


words = st.text("ab1é눈=+-@',;\"", min_size=1, max_size=5).map(lambda text: text + "x")
numbers = st.none() | st.floats(-50, 9000).map(lambda value: round(value, 3))


@given(
    st.lists(
        st.tuples(words, st.none() | words, st.none() | words, numbers, words),
        min_size=1,
        max_size=4,
    )
)
def test_written_cases_read_back_the_same_and_hold_no_formula(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "m.csv"
    cases = [
        Case(
            path.parent / name.strip('"'),
            Path(path.anchor, "v"),
            label,
            patient,
            cx=cx,
            columns={"class": note},
        )
        for name, label, patient, cx, note in rows
    ]
    write_manifest(cases, path)
    again = read_manifest(path)
    assert again == cases
    assert [case.columns["class"] for case in again] == [case.columns["class"] for case in cases]
    cells = [
        cell for row in csv.reader(path.read_text(encoding="utf-8").splitlines()) for cell in row
    ]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) and cell.endswith("x")]


def test_the_spreadsheet_reader_loads_only_for_a_workbook():
    program = "import sys, oculi.datasets.manifest; sys.exit('python_calamine' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
