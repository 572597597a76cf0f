"""Write rows as each kind of spreadsheet that users bring."""

import csv
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import xlwt

_ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
_ODS_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "manifest")
)


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def write_xls(path, rows, number_format="General"):
    book = xlwt.Workbook()
    sheet = book.add_sheet("cases")
    style = xlwt.easyxf(num_format_str=number_format)
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value, style)
    book.save(path)


def write_ods(path, rows, cell_attributes=""):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return (
            f'<table:table-cell office:value-type="{kind}" {cell_attributes}>'
            f"<text:p>{escape(str(value))}</text:p></table:table-cell>"
        )

    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", _ODS_TYPE)
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {_ODS_NAMESPACES}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {_ODS_NAMESPACES}><office:body><office:spreadsheet>"
            f'<table:table table:name="cases">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def write_text(path, rows):
    """As Excel's "Unicode Text" for .txt, and else as CSV."""
    is_text = path.suffix == ".txt"
    with path.open("w", encoding="utf-16" if is_text else "utf-8", newline="") as file:
        csv.writer(file, delimiter="\t" if is_text else ",").writerows(rows)


WRITERS = {
    ".csv": write_text,
    ".txt": write_text,
    ".xlsx": write_xlsx,
    ".xls": write_xls,
    ".ods": write_ods,
}


def edit_part(path, name, edit):
    """Change one part of a zipped workbook."""
    with zipfile.ZipFile(path) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    parts[name] = edit(parts[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
