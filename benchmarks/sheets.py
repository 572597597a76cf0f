"""Time and memory until `oculi predict` prints its first record, on large and awkward sheets.

python benchmarks/sheets.py
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import openpyxl

from oculi.example import PHOTOGRAPH

HEADINGS = ("image", "patient", "eye", "date")


def rows(count: int) -> Iterator[tuple[str, ...]]:
    yield HEADINGS
    for number in range(count):
        yield "a.jpg", f"P{number // 2}", ("OD", "OS")[number % 2], f"2024-01-{number % 28 + 1:02}"


def filled_xml(count: int) -> Iterator[str]:
    for number, row in enumerate(rows(count), start=1):
        cells = (
            f'<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>'
            for column, text in zip("ABCD", row, strict=True)
        )
        yield f'<row r="{number}">{"".join(cells)}</row>'


def styled_xml(count: int) -> Iterator[str]:
    for number in range(3, 3 + count // 20):
        cells = (f'<c r="{column}{number}" s="1"/>' for column in "ABCDEFGHIJKLMNOPQRST")
        yield f'<row r="{number}">{"".join(cells)}</row>'


def write_workbook(path: Path, row_xml: Iterable[str], after_rows: str = "") -> None:
    """The sheet's XML is written directly, since openpyxl would need gigabytes for it."""
    book = openpyxl.Workbook()
    book.worksheets[0]["A1"].number_format = "0.0"
    book.save(template := io.BytesIO())
    start = f'<worksheet xmlns="{openpyxl.xml.constants.SHEET_MAIN_NS}"><sheetData>'
    pieces = chain([start], row_xml, [f"</sheetData>{after_rows}</worksheet>"])
    with (
        zipfile.ZipFile(template) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as to,
    ):
        for name in source.namelist():
            with to.open(name, "w") as part:
                is_sheet = name.endswith("sheet1.xml")
                part.writelines(map(str.encode, pieces) if is_sheet else [source.read(name)])


def measure(title: str, path: Path) -> None:
    command = [sys.executable, "-m", "oculi", "predict", str(path), "--format", "jsonl"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        record = process.stdout.readline()
        wall = time.perf_counter() - started
        os.kill(process.pid, 9)
        usage = os.wait4(process.pid, 0)[2]
    if b'"P0"' not in record:
        raise SystemExit(f"{title}: no record")
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{title}: {wall:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss // 1024} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(PHOTOGRAPH, Path(name, "a.jpg"))
        workbook = Path(name, "m.xlsx")
        merge = '<mergeCells><mergeCell ref="A4:XFD2000"/></mergeCells>'
        write_workbook(workbook, filled_xml(1), merge)
        measure("A merge of 32 million cells", workbook)
        write_workbook(workbook, chain(filled_xml(1), styled_xml(2_000_000)))
        measure("Two million empty styled cells", workbook)
        with Path(name, "m.csv").open("w") as file:
            file.writelines(",".join(row) + "\n" for row in rows(1_000_000))
        measure("A million rows of CSV", Path(name, "m.csv"))
        write_workbook(workbook, filled_xml(1_000_000))
        measure("A million rows of .xlsx", workbook)


if __name__ == "__main__":
    main()
