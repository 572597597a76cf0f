"""Open a spreadsheet by its content, whatever its suffix says."""

import codecs
import stat
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.io.sheets.delimited import read_delimited
from oculi.io.sheets.sheet import IsHeadings, Sheet, check_size

_WORKBOOK_MARKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_sheets(path: Path, is_headings: IsHeadings) -> list[Sheet]:
    """Each visible sheet of a file that has the headings sought near its top.

    for sheet in read_sheets(Path("labels.xlsx"), lambda cells: "image" in cells):
        for number, cells in sheet.rows(): ...
    """
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OculiError(f"{path} is not an ordinary file. Save the spreadsheet as one.")
        check_size(path, status.st_size)
        with path.open("rb") as file:
            mark = file.read(4)
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}.") from None
    if mark.startswith(_WORKBOOK_MARKS):
        from oculi.io.sheets.workbook import read_workbook

        return read_workbook(path, is_headings)
    encoding = "utf-16" if mark.startswith(_UTF16_MARKS) else "utf-8-sig"
    return read_delimited(path, encoding, is_headings)
