"""A Typst template and its data as a PDF.

Typst shapes the text, in fonts that come with Oculi and are embedded, since a PACS viewer may have
none of its own. Data reaches a template as JSON, so it is never read as markup, and nothing is
written to disk.
"""

import base64
import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import typst

from oculi.core.arrays import Pixels
from oculi.reports.overlay import encode_jpeg

_FOLDER = Path(__file__).parent
_UNPRINTABLE_CATEGORIES = ("Cc", "Cs")
_NO_LETTER = "\ue000"
"""No font here has this, so it prints as the box of a missing letter."""


def typeset(template: str, data: dict[str, Any]) -> bytes:
    """A PDF/A-2b document, which is the kind that archives ask for. Safe to call from threads.

    PDF/A allows no missing letter. If the fonts lack one, the result is a plain PDF, and the
    template is told to say so by `has_missing_letters`.
    """
    compiler = typst.Compiler(_FOLDER / "templates" / template, font_paths=_fonts())

    def compile_with(*, has_missing_letters: bool) -> bytes:
        content = json.dumps(data | {"has_missing_letters": has_missing_letters})
        pdf = compiler.compile(
            sys_inputs={"data": content}, pdf_standards=[] if has_missing_letters else ["a-2b"]
        )
        assert isinstance(pdf, bytes)
        return pdf

    try:
        return compile_with(has_missing_letters=False)
    except typst.TypstError:
        return compile_with(has_missing_letters=True)


def lines(text: str) -> list[dict[str, Any]]:
    r"""Anyone's text as a template takes it: its lines, each with the direction that it runs in.

    >>> lines("OD\r\nשרה")
    [{'text': 'OD', 'is_rtl': False}, {'text': 'שרה', 'is_rtl': True}]
    """
    return [
        {"text": printable(line), "is_rtl": _runs_right_to_left(line)}
        for line in text.strip().splitlines()
    ]


def printable(text: str) -> str:
    """One line of text. Letters are composed, since macOS gives accents and Hangul in pieces."""
    composed = unicodedata.normalize("NFC", " ".join(text.expandtabs(4).splitlines()))
    return "".join(
        _NO_LETTER if unicodedata.category(letter) in _UNPRINTABLE_CATEGORIES else letter
        for letter in composed
    )


def picture(pixels: Pixels) -> dict[str, Any]:
    """A picture as a template takes it. Typst's inputs are text, so the JPEG travels in an SVG."""
    height, width = pixels.shape[:2]
    size = f'width="{width}" height="{height}"'
    jpeg = base64.b64encode(encode_jpeg(pixels)).decode()
    image = f'<image {size} href="data:image/jpeg;base64,{jpeg}"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'
    return {"svg": svg, "aspect": width / height}


def _runs_right_to_left(line: str) -> bool:
    """As in Unicode's bidirectional algorithm, the first letter decides."""
    kinds = map(unicodedata.bidirectional, line)
    return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(
        include_system_fonts=False, include_embedded_fonts=False, font_paths=[_FOLDER / "fonts"]
    )
