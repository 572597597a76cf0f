"""Any text as a ReportLab paragraph, in embedded fonts: a PACS viewer may have none of its own."""

import itertools
import unicodedata
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

REGULAR, BOLD, EAST_ASIAN = "NotoSans-Regular", "NotoSans-Bold", "DroidSansFallback"
INK = "#1b2430"
MISSING = "\N{REPLACEMENT CHARACTER}"
MOST_LETTERS = 600


@cache
def _letters_of(font: str) -> frozenset[int]:
    """Load a font on first use."""
    loaded = TTFont(font, Path(__file__).with_name("fonts") / f"{font}.ttf")
    pdfmetrics.registerFont(loaded)
    return frozenset(loaded.face.charToGlyph)


class Typesetter:
    """Makes the paragraphs of one document, and notes whether any letter could not be printed."""

    def __init__(self) -> None:
        self.lost_letters = False
        _letters_of(REGULAR), _letters_of(BOLD)

    def __call__(
        self,
        text: str,
        *,
        size: float = 10,
        colour: str = INK,
        bold: bool = False,
        right: bool = False,
    ) -> Paragraph:
        """`text` is never read as markup."""
        font = BOLD if bold else REGULAR
        letters = [self._place(letter, font) for letter in _tidy(text)]
        markup = "".join(
            f'<font face="{face}">{escape("".join(letter for _, letter in run))}</font>'
            for face, run in itertools.groupby(letters, key=lambda placed: placed[0])
        )
        style = ParagraphStyle(
            "", fontName=font, fontSize=size, leading=1.35 * size, textColor=colour
        )
        style.alignment = 2 if right else 0
        return Paragraph(markup, style)

    def _place(self, letter: str, font: str) -> tuple[str, str]:
        for face in (font, EAST_ASIAN):
            if letter.isprintable() and ord(letter) in _letters_of(face):
                return face, letter
        self.lost_letters = True
        return font, MISSING


def _tidy(text: str) -> str:
    """Compose letters, since macOS names files with accents and Hangul in pieces. Keep both ends of a long text."""
    if len(text) > MOST_LETTERS:
        text = f"{text[: MOST_LETTERS // 2]} […] {text[-MOST_LETTERS // 2 :]}"
    return " ".join(unicodedata.normalize("NFC", text).split())
