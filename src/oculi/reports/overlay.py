"""Pictures that show where the disc is and where the model looked."""

import cv2
import numpy as np

from oculi.images.photograph import Photograph
from oculi.images.pixels import Pixels
from oculi.inference.geometry import Disc, Square, resize
from oculi.inference.predictor import Examination
from oculi.inference.preprocessing import Floats
from oculi.inference.record import DISCLAIMER
from oculi.reports.wording import headline, percent

PANEL = 360
WHITE, CYAN = (255, 255, 255), (0, 229, 255)


def draw_photograph(photograph: Photograph, disc: Disc | None, *, width: int, height: int) -> Pixels:
    """The photograph fitted within a size, with the disc's box."""
    scale = min(width / photograph.width, height / photograph.height)
    picture = resize(
        photograph.pixels, max(round(photograph.width * scale), 1), max(round(photograph.height * scale), 1)
    )
    if disc:
        box = disc.moved(scale=scale)
        corners = [(round(box.cx + side * box.width / 2), round(box.cy + side * box.height / 2)) for side in (-1, 1)]
        cv2.rectangle(picture, corners[0], corners[1], (0, 0, 0), 4)
        cv2.rectangle(picture, corners[0], corners[1], CYAN, 2)
    return picture


def draw_crop(photograph: Photograph, region: Square, size: int) -> Pixels:
    scale = photograph.scale
    return Square(region.cx / scale, region.cy / scale, region.side / scale).cut(photograph.pixels, size)


def draw_heat(crop: Pixels, heat: Floats) -> Pixels:
    """Blend a heat map over a picture. Its brightness rises with heat, so it reads without colour vision."""
    levels = cv2.resize(heat * 255, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
    grey = cv2.cvtColor(np.ascontiguousarray(crop[..., 1]), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(grey, 0.6, colours, 0.5, -8)


def draw_overlay(examination: Examination) -> Pixels:
    """The photograph with its box, then the crop and its heat map, over a caption."""
    photograph, record = examination.photograph, examination.record
    if photograph is None:
        raise ValueError("An unreadable input has no overlay")
    panels = [_centred(draw_photograph(photograph, record.disc, width=PANEL * 4 // 3, height=PANEL))]
    if examination.region and examination.heat is not None:
        crop = draw_crop(photograph, examination.region, PANEL)
        heat = draw_heat(crop, examination.heat)
        _write(heat, "Where the model looked" if examination.heat.any() else "The heat map is empty", 20, 0.5)
        panels += [crop, heat]
    caption = np.full((52, sum(panel.shape[1] for panel in panels), 3), 24, np.uint8)
    _write(caption, headline(record) + (f" ({percent(record.confidence)})" if record.confidence else ""), 22, 0.62)
    _write(caption, DISCLAIMER, 43, 0.45)
    return cv2.vconcat([cv2.hconcat(panels), caption])


def encode_jpeg(pixels: Pixels, *, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


def _centred(picture: Pixels) -> Pixels:
    tall, wide = PANEL - picture.shape[0], PANEL * 4 // 3 - picture.shape[1]
    return cv2.copyMakeBorder(picture, tall // 2, tall - tall // 2, wide // 2, wide - wide // 2, cv2.BORDER_CONSTANT)


def _write(picture: Pixels, text: str, baseline: int, scale: float) -> None:
    cv2.putText(picture, text, (10, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, WHITE, 1, cv2.LINE_AA)
