"""Pictures that show where the disc is and where the model looked."""

import cv2
import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square, resize
from oculi.core.record import DISCLAIMER
from oculi.io.photograph import Photograph
from oculi.pipeline.explanation import ScanEvidence
from oculi.pipeline.predictor import Examination
from oculi.reports.wording import headline, percent

PANEL = 360
WHITE, CYAN = (255, 255, 255), (0, 229, 255)


def draw_photograph(
    photograph: Photograph, disc: Disc | None, *, width: int, height: int
) -> Pixels:
    """The photograph fitted within a size, with the disc's box."""
    scale = min(width / photograph.width, height / photograph.height)
    picture = resize(
        photograph.pixels,
        max(round(photograph.width * scale), 1),
        max(round(photograph.height * scale), 1),
    )
    if disc:
        box = disc.moved(scale=scale)
        corners = [
            (round(box.cx + side * box.width / 2), round(box.cy + side * box.height / 2))
            for side in (-1, 1)
        ]
        cv2.rectangle(picture, corners[0], corners[1], (0, 0, 0), 4)
        cv2.rectangle(picture, corners[0], corners[1], CYAN, 2)
    return picture


def draw_crop(photograph: Photograph, region: Square, size: int) -> Pixels:
    scale = photograph.scale
    return Square(region.cx / scale, region.cy / scale, region.side / scale).cut(
        photograph.pixels, size
    )


def draw_heat(crop: Pixels, heat: Floats) -> Pixels:
    """Blend a heat map over a picture. Its brightness rises with heat, so it reads without colour vision."""
    levels = (
        cv2.resize(heat * 255, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        .clip(0, 255)
        .astype(np.uint8)
    )
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
    grey = cv2.cvtColor(np.ascontiguousarray(crop[..., 1]), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(grey, 0.6, colours, 0.5, -8)


def draw_scans(scans: ScanEvidence, width: int) -> Pixels:
    """The B-scan that mattered most and the volume's heat map, over a bar for each B-scan's importance."""
    top = (
        int(np.argmax(scans.importance)) if max(scans.importance) > 0.5 else len(scans.numbers) // 2
    )
    picture = cv2.cvtColor(
        resize(scans.pictures[top], width // 2, PANEL * 2 // 3), cv2.COLOR_GRAY2RGB
    )
    heat = _labelled_heat(picture, scans.heat)
    _write(picture, f"B-scan {scans.numbers[top]}", 20, 0.5)
    row = cv2.hconcat([picture, heat])
    if len(scans.numbers) == 1:
        return row
    bars = np.zeros((84, width, 3), np.uint8)
    edges = np.linspace(10, width - 10, len(scans.numbers) + 1).round().astype(int).tolist()
    for left, right, value in zip(edges, edges[1:], scans.importance, strict=False):
        cv2.rectangle(
            bars, (left, 76 - round(46 * value)), (max(right - 3, left), 78), CYAN, cv2.FILLED
        )
    _write(
        bars,
        f"How much each B-scan mattered, from {scans.numbers[0]} to {scans.numbers[-1]}",
        20,
        0.5,
    )
    return cv2.vconcat([row, bars])


def draw_overlay(examination: Examination) -> Pixels:
    """The photograph with its box, the crop and its heat map, then any B-scans, over a caption."""
    photograph, record, rows = examination.photograph, examination.record, []
    if photograph:
        panels = [
            _centred(draw_photograph(photograph, record.disc, width=PANEL * 4 // 3, height=PANEL))
        ]
        if examination.region and examination.heat is not None:
            crop = draw_crop(photograph, examination.region, PANEL)
            panels += [crop, _labelled_heat(crop, examination.heat)]
        rows.append(cv2.hconcat(panels))
    if examination.scans:
        rows.append(draw_scans(examination.scans, PANEL * 10 // 3))
    if not rows:
        raise ValueError("An unreadable input has no overlay")
    caption = np.full((52, rows[0].shape[1], 3), 24, np.uint8)
    _write(
        caption,
        headline(record) + (f" ({percent(record.confidence)})" if record.confidence else ""),
        22,
        0.62,
    )
    _write(caption, DISCLAIMER, 43, 0.45)
    return cv2.vconcat([*rows, caption])


def encode_jpeg(pixels: Pixels, *, quality: int = 85) -> bytes:
    return cv2.imencode(
        ".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality]
    )[1].tobytes()


def _labelled_heat(picture: Pixels, heat: Floats) -> Pixels:
    blended = draw_heat(picture, heat)
    _write(blended, "Where the model looked" if heat.any() else "The heat map is empty", 20, 0.5)
    return blended


def _centred(picture: Pixels) -> Pixels:
    tall, wide = PANEL - picture.shape[0], PANEL * 4 // 3 - picture.shape[1]
    return cv2.copyMakeBorder(
        picture, tall // 2, tall - tall // 2, wide // 2, wide - wide // 2, cv2.BORDER_CONSTANT
    )


def _write(picture: Pixels, text: str, baseline: int, scale: float) -> None:
    cv2.putText(
        picture, text, (10, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, WHITE, 1, cv2.LINE_AA
    )
