"""One result as a one-page PDF, to go with a referral or into a PACS."""

import io
import threading
from datetime import datetime

from reportlab import rl_config
from reportlab.graphics.shapes import Drawing, Rect
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Frame, Image, KeepInFrame, Spacer, Table

from oculi.core.arrays import Pixels
from oculi.core.record import DISCLAIMER, Record
from oculi.pipeline.predictor import Examination, Predictor
from oculi.reports import explanation, wording
from oculi.reports.overlay import draw_crop, draw_heat, draw_photograph, draw_scans, encode_jpeg
from oculi.reports.typesetting import INK, MISSING, REGULAR, Typesetter

MARGIN, GAP = 48, 10
WIDTH, HEIGHT = A4[0] - 2 * MARGIN, A4[1] - 2 * MARGIN
SOFT, LINE = "#55616f", "#d9dee5"
FLUSH = [("LEFTPADDING", (0, 0), (-1, -1), 0), ("RIGHTPADDING", (0, 0), (-1, -1), 0)]
LOST_LETTERS = f"{MISSING} stands for a letter that cannot be printed here: check the patient's identity at the source."

rl_config.useA85 = 0  # it makes pictures a quarter larger, and is slow

# ReportLab reads each font through one cursor that every document shares.
_LOCK = threading.Lock()


def referral_pdf(
    examination: Examination, predictor: Predictor, *, details: dict[str, str] | None = None
) -> bytes:
    """One A4 page, for any status. `details` are labelled lines, such as the patient. Safe to call from threads."""
    record = examination.record
    with _LOCK:
        text = Typesetter()
        lines = [
            *((label, value) for label, value in (details or {}).items() if value),
            ("Source", record.input),
        ]
        sections = [
            _heading(text),
            _details(text, lines),
            _finding(text, record, predictor),
            _probabilities(text, record, predictor),
            _pictures(text, examination, predictor),
            _scans(text, examination),
            [
                text(
                    f"{predictor.spec.summary} {explanation.model_note(predictor)}",
                    size=8.5,
                    colour=SOFT,
                )
            ],
        ]
        if text.lost_letters:
            sections[1].append(text(LOST_LETTERS, size=8.5, bold=True))
        file = io.BytesIO()
        canvas = Canvas(file, pagesize=A4, initialFontName=REGULAR, lang="en")
        canvas.setTitle("Oculi report")
        canvas.setAuthor("Oculi")
        canvas.setSubject(predictor.model_id)
        story = [part for section in sections if section for part in (*section, Spacer(0, 14))]
        frame = Frame(MARGIN, MARGIN, WIDTH, HEIGHT, 0, 0, 0, 0)
        frame.addFromList(
            [KeepInFrame(WIDTH, HEIGHT, story, mode="shrink", fakeWidth=False)], canvas
        )
        canvas.save()
    return file.getvalue()


def _table(rows: list[list[Flowable]], widths: list[float], *style: tuple[object, ...]) -> Table:
    return Table(
        rows, widths, style=[("FONTNAME", (0, 0), (-1, -1), REGULAR), *FLUSH, *style], hAlign="LEFT"
    )


def _heading(text: Typesetter) -> list[Flowable]:
    made = datetime.now().astimezone().strftime("Made %Y-%m-%d %H:%M %z")
    rows = [
        [text("Oculi report", size=18, bold=True), text(made, size=9, colour=SOFT, right=True)],
        [
            text(f"{DISCLAIMER} A clinician must confirm this result.", size=9, colour=SOFT),
            text(""),
        ],
    ]
    rule = ("LINEBELOW", (0, -1), (-1, -1), 1, INK)
    return [
        _table(
            rows,
            [WIDTH - 150, 150],
            rule,
            ("SPAN", (0, 1), (1, 1)),
            ("BOTTOMPADDING", (0, 1), (1, 1), 8),
        )
    ]


def _details(text: Typesetter, lines: list[tuple[str, str]]) -> list[Flowable]:
    rows = [[text(label, colour=SOFT), text(value)] for label, value in lines]
    return [
        _table(
            rows,
            [110, WIDTH - 110],
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("TOPPADDING", (0, 0), (-1, -1), 0),
        )
    ]


def _finding(text: Typesetter, record: Record, predictor: Predictor) -> list[Flowable]:
    policy = predictor.spec.policy
    tone = wording.TONES[record.triage]
    colour = tone.ink
    background = tone.tint
    content = [
        text(tone.word.upper(), size=8.5, colour=colour, bold=True),
        text(wording.headline(record, policy), size=17, colour=colour, bold=True),
        text(record.advice, bold=True),
        *(text(reason) for reason in explanation.reasons(record)),
        text(explanation.other_eyes(record, policy) or ""),
        text(explanation.caveat(record, policy) or ""),
    ]
    style = [(f"{side}PADDING", (0, 0), (0, 0), 11) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")]
    edge = ("LINEBEFORE", (0, 0), (0, 0), 3, colour, "butt")
    return [_table([[content]], [WIDTH], *style, edge, ("BACKGROUND", (0, 0), (0, 0), background))]


def _probabilities(text: Typesetter, record: Record, predictor: Predictor) -> list[Flowable]:
    rows = []
    for label, chance in (record.probabilities or {}).items():
        chosen, length = label == record.label, WIDTH - 190
        bar = Drawing(length, 7, initialFontName=REGULAR)
        bar.add(Rect(0, 0, length, 7, fillColor=HexColor(LINE), strokeColor=None))
        bar.add(
            Rect(
                0,
                0,
                length * chance,
                7,
                fillColor=HexColor(INK if chosen else SOFT),
                strokeColor=None,
            )
        )
        figure = text(wording.percent(chance), bold=chosen, right=True)
        rows.append([text(predictor.spec.policy.label_words(label), bold=chosen), bar, figure])
    return (
        [_table(rows, [140, WIDTH - 190, 50], ("VALIGN", (0, 0), (-1, -1), "MIDDLE"))]
        if rows
        else []
    )


def _pictures(text: Typesetter, examination: Examination, predictor: Predictor) -> list[Flowable]:
    """The photograph, with the crop over its heat map beside it."""
    photograph, disc = examination.photograph, examination.record.disc
    if photograph is None:
        return []
    side = 100 if examination.scans else 150
    whole = draw_photograph(
        photograph, disc, width=900, height=900, others=examination.record.other_discs
    )
    caption = explanation.picture_caption(examination, predictor)
    left = _figure(text, whole, caption, WIDTH - 150 - GAP, 2 * side + 20)
    right: list[Flowable] = []
    if examination.region and examination.heat is not None:
        crop = draw_crop(photograph, examination.region, 420)
        right += _figure(text, crop, "What the model saw", side, side)
        right += _figure(
            text,
            draw_heat(crop, examination.heat),
            explanation.heat_caption(examination),
            side,
            side,
        )
    return [
        _table([[left, right]], [left[0].drawWidth + GAP, 150], ("VALIGN", (0, 0), (-1, -1), "TOP"))
    ]


def _scans(text: Typesetter, examination: Examination) -> list[Flowable]:
    if examination.scans is None:
        return []
    return _figure(
        text, draw_scans(examination.scans, 900), "The volume, as the model saw it", WIDTH, 150
    )


def _figure(
    text: Typesetter, pixels: Pixels, caption: str, width: float, height: float
) -> list[Flowable]:
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    picture = Image(
        io.BytesIO(encode_jpeg(pixels)),
        pixels.shape[1] * scale,
        pixels.shape[0] * scale,
        hAlign="LEFT",
    )
    return [picture, Spacer(0, 3), text(caption, size=8.5, colour=SOFT), Spacer(0, 5.5)]
