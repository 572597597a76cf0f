"""Pictures that show where the disc is and where the model looked."""

from collections.abc import Sequence

import cv2
import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square, resize
from oculi.core.record import DISCLAIMER, Finding
from oculi.io.photograph import Photograph
from oculi.models.policy import Policy
from oculi.pipeline.explanation import ScanEvidence
from oculi.pipeline.predictor import Examination
from oculi.reports.explanation import other_eyes, verdict
from oculi.reports.wording import TONES, percent

Colour = tuple[int, ...]

PANEL = 300
"""The height of an overlay's pictures."""
PHOTOGRAPH_WIDTH = PANEL * 4 // 3
BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
CYAN = (0, 229, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_HEAT_SIDE = 64
_VIRIDIS = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_VIRIDIS)[
    0, :, ::-1
].copy()
"""(256, 3), in RGB order."""


def draw_photograph(
    photograph: Photograph,
    disc: Disc | None,
    *,
    width: int,
    height: int,
    others: Sequence[Finding] = (),
) -> Pixels:
    """The photograph fitted within a size, with the disc's box.

    `others` are a record's `other_discs`. Those on this frame get a thin box and their triage.
    """
    scale = min(width / photograph.width, height / photograph.height)
    picture = _shrink(
        photograph.pixels,
        max(round(photograph.width * scale), 1),
        max(round(photograph.height * scale), 1),
    )
    for other in others:
        if other.disc and other.frame == photograph.frame:
            box = other.disc.moved(scale=scale)
            _draw_box(picture, box, WHITE, thickness=1)
            above = (round(box.cx - box.width / 2), round(box.cy - box.height / 2) - 6)
            for colour, thickness in ((BLACK, 3), (WHITE, 1)):
                word = TONES[other.triage].word
                cv2.putText(picture, word, above, _FONT, 0.45, colour, thickness, cv2.LINE_AA)
    if disc:
        _draw_box(picture, disc.moved(scale=scale), CYAN, thickness=2)
    return picture


def draw_crop(photograph: Photograph, region: Square, size: int) -> Pixels:
    """The part of the photograph that the model saw. `region` is in full-size pixels."""
    scale = photograph.scale
    reduced = Square(region.cx / scale, region.cy / scale, region.side / scale)
    return reduced.cut(photograph.pixels, size)


def draw_heat(crop: Pixels, heat: Floats) -> Pixels:
    """Blend a heat map over a picture. Brighter is hotter, so it reads without colour vision."""
    # A heat map is a few cells wide, so it is coloured while small.
    levels = cv2.resize(heat * 255, (_HEAT_SIDE, _HEAT_SIDE), interpolation=cv2.INTER_CUBIC)
    small = _VIRIDIS.take(levels.clip(0, 255).astype(np.uint8), axis=0)
    colours = cv2.resize(small, crop.shape[1::-1])
    grey = cv2.cvtColor(cv2.extractChannel(crop, 1), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(grey, 0.6, colours, 0.5, -8)


def shown_scan(scans: ScanEvidence) -> int:
    """The position of the B-scan that every view shows: the weightiest, or else the middle."""
    stands_out = max(scans.importance) > 0.5
    return int(np.argmax(scans.importance)) if stands_out else len(scans.numbers) // 2


def draw_scans(scans: ScanEvidence, width: int) -> Pixels:
    """One B-scan and the volume's heat map, over a bar for each B-scan's importance."""
    shown = shown_scan(scans)
    grey = resize(scans.pictures[shown], width // 2, PANEL * 2 // 3)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    heat = _labelled_heat(picture, scans.heat)
    _write(picture, f"B-scan {scans.numbers[shown]}", baseline=20, scale=0.5)
    row = cv2.hconcat([picture, heat])
    if len(scans.numbers) == 1:
        return row
    bars = np.zeros((84, width, 3), np.uint8)
    edges = np.linspace(10, width - 10, len(scans.numbers) + 1).round().astype(int).tolist()
    for left, right, value in zip(edges, edges[1:], scans.importance, strict=False):
        top_left = (left, 76 - round(46 * value))
        cv2.rectangle(bars, top_left, (max(right - 3, left), 78), CYAN, cv2.FILLED)
    title = f"How much each B-scan mattered, from {scans.numbers[0]} to {scans.numbers[-1]}"
    _write(bars, title, baseline=20, scale=0.5)
    return cv2.vconcat([row, bars])


def draw_overlay(examination: Examination, policy: Policy) -> Pixels:
    """The photograph with its boxes, the crop and its heat map, then any B-scans, and a caption."""
    photograph = examination.photograph
    record = examination.record
    rows = []
    if photograph:
        whole = draw_photograph(
            photograph, record.disc, width=PHOTOGRAPH_WIDTH, height=PANEL, others=record.other_discs
        )
        panels = [_centred(whole)]
        if examination.region and examination.heat is not None:
            crop = draw_crop(photograph, examination.region, PANEL)
            panels += [crop, _labelled_heat(crop, examination.heat)]
        rows.append(cv2.hconcat(panels))
    if examination.scans:
        rows.append(draw_scans(examination.scans, PHOTOGRAPH_WIDTH + 2 * PANEL))
    if not rows:
        raise ValueError("An unreadable input has no overlay")

    title = verdict(record, policy)
    if record.confidence:
        title += f" ({percent(record.confidence)})"
    notes = [note for note in (other_eyes(record, policy), DISCLAIMER) if note]
    caption = np.full((31 + 21 * len(notes), rows[0].shape[1], 3), 24, np.uint8)
    colour = tuple(bytes.fromhex(TONES[record.triage].dark_ink.removeprefix("#")))
    _write(caption, title, baseline=22, scale=0.62, colour=colour)
    for line, note in enumerate(notes):
        _write(caption, note, baseline=43 + 21 * line, scale=0.45)
    return cv2.vconcat([*rows, caption])


def encode_jpeg(pixels: Pixels, *, quality: int = 85) -> bytes:
    blue_first = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    _, content = cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return content.tobytes()


def _shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    """For the eye, not a network: several times faster than `resize`, which averages exactly."""
    while pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height))


def _draw_box(picture: Pixels, box: Disc, colour: Colour, *, thickness: int) -> None:
    top_left = (round(box.cx - box.width / 2), round(box.cy - box.height / 2))
    bottom_right = (round(box.cx + box.width / 2), round(box.cy + box.height / 2))
    cv2.rectangle(picture, top_left, bottom_right, BLACK, thickness + 2)
    cv2.rectangle(picture, top_left, bottom_right, colour, thickness)


def _labelled_heat(picture: Pixels, heat: Floats) -> Pixels:
    blended = draw_heat(picture, heat)
    label = "Where the model looked" if heat.any() else "The heat map is empty"
    _write(blended, label, baseline=20, scale=0.5)
    return blended


def _centred(picture: Pixels) -> Pixels:
    spare_height = PANEL - picture.shape[0]
    spare_width = PHOTOGRAPH_WIDTH - picture.shape[1]
    top = spare_height // 2
    left = spare_width // 2
    return cv2.copyMakeBorder(
        picture, top, spare_height - top, left, spare_width - left, cv2.BORDER_CONSTANT
    )


def _write(
    picture: Pixels, text: str, *, baseline: int, scale: float, colour: Colour = WHITE
) -> None:
    cv2.putText(picture, text, (10, baseline), _FONT, scale, colour, 1, cv2.LINE_AA)
