"""Telling a file's format from its first bytes. The suffix is never trusted."""

import re
from typing import BinaryIO

from oculi.core.errors import UnreadableError

HEADER_BYTES = 348
"""Enough for every mark below."""

PICTURES = {
    "DICOM": rb".{128}DICM",  # first, since its preamble may be a TIFF header
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0(?!.{4}CR)|MM\0[*+]",  # Canon's raw files look like TIFF
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(.{4}){0,8}avi[fs]",
    "HEIC": rb".{4}ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "PDF": rb"\s*%PDF-",
}
VOLUMES = {
    "NumPy": rb"\x93NUMPY",
    "Heidelberg .vol": rb"HSF-OCT|ep-v",  # the second as eyepy writes it
    "Heidelberg .e2e": rb"CMDb",
    "Topcon": rb"FOCT",
    "NIfTI": rb".{344}n\+1\0|.{4}n\+2\0",
}
_ARCHIVES = {
    "Office": rb"PK\x03\x04.{26}(\[Content_Types|mimetype|_rels/|docProps/)|\xd0\xcf\x11\xe0",
    "ZIP": rb"PK\x03\x04|PK\x05\x06",
    "gzip": rb"\x1f\x8b\x08",
    "7-Zip": rb"7z\xbc\xaf",
    "RAR": rb"Rar!",
    "tar": rb".{257}ustar",
}
_OTHERS = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG XR": rb"II\xbc",
    "camera raw": rb"II\*\0.{4}CR|IIRO|IIRS|IIU\0|FUJIFILMCCD-RAW|.{4}ftypcrx ",
    "video": rb".{4}(ftyp|moov|mdat)|RIFF.{4}AVI |\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\0\0\x01\xba",
    "Photoshop": rb"8BPS",
    "Netpbm": rb"P[1-7]\s+[\d#W]",
    "OpenEXR": rb"v/1\x01",
    "PostScript": rb"%!PS|\xc5\xd0\xd3\xc6",
    "SVG": rb"(<\?xml.*)?<svg",
}
_BARE_DICOM = (
    rb"(\0{128})?(DICM)?[\x02\x08]\0[\0-\x23]\0"  # a first tag of group 2 or 8, little-endian,
    rb"([A-Z]{2}|.\0\0\0)"  # and its value representation or its length
    rb"|\0\x08\0[\0-\x23][A-Z]{2}"  # or big-endian
)
_MARKS = [
    (name, re.compile(mark, re.DOTALL))
    for marks in (PICTURES, VOLUMES, _ARCHIVES, _OTHERS, {"DICOM": _BARE_DICOM})
    for name, mark in marks.items()
]


def format_of(header: bytes) -> str | None:
    r"""The name of the format that begins with these bytes, whether or not Oculi reads it.

    >>> format_of(b"\x89PNG\r\n"), format_of(b"8BPS"), format_of(b"Dear colleague")
    ('PNG', 'Photoshop', None)
    """
    return next((name for name, mark in _MARKS if mark.match(header[:HEADER_BYTES])), None)


def identify(file: BinaryIO) -> str | None:
    """The format of an open file, which is left at its start. An empty file is an error."""
    file.seek(0)
    header = file.read(HEADER_BYTES)
    file.seek(0)
    if not header:
        raise UnreadableError("The file is empty")
    return format_of(header)


def describe_unread(kind: str) -> str:
    """What to tell a user whose file is of a format that Oculi knows and does not read."""
    if kind == "Office":
        return "Oculi does not read Office documents: save the picture itself, or print to PDF"
    if kind in _ARCHIVES:
        return f"Oculi does not read {kind} archives: unpack this one first"
    return f"Oculi does not read {kind} files: export the picture as JPEG, PNG or TIFF"
