"""Changes to a disc crop. They share no code with training's augmentation."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc

Change = Callable[[Pixels], Pixels]
Palette = tuple[np.ndarray, np.ndarray]


def _lit(pixels: Pixels) -> np.ndarray:
    return pixels.max(axis=2) > 20


def _lab(pixels: Pixels) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def palette_of(crops: list[Pixels]) -> Palette:
    """The typical mean and spread of a set's colours, in CIELAB."""
    values = [_lab(crop)[_lit(crop)] for crop in crops]
    return np.median([v.mean(0) for v in values], axis=0), np.median(
        [v.std(0) for v in values], axis=0
    )


def recolour(palette: Palette) -> Change:
    """Reinhard's colour transfer."""

    def change(pixels: Pixels) -> Pixels:
        mean, spread = palette_of([pixels])
        lab = ((_lab(pixels) - mean) / spread * palette[1] + palette[0]).astype(np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).clip(0, 1) * 255
        return (rgb.round() * _lit(pixels)[..., None]).astype(np.uint8)

    return change


def rescale(factor: float) -> Change:
    """Zoom about the middle, within the same frame."""

    def change(pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        return cv2.warpAffine(
            pixels, cv2.getRotationMatrix2D((width / 2, height / 2), 0, factor), (width, height)
        )

    return change


def black_border(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    aperture = cv2.circle(
        np.zeros((height, width), np.uint8), (width // 2, height // 2), round(0.52 * width), 1, -1
    )
    return np.pad(pixels * aperture[..., None], ((20, 20), (40, 40), (0, 0)))


def mirror(pixels: Pixels) -> Pixels:
    return pixels[:, ::-1]


def blur(sigma: float) -> Change:
    return lambda pixels: cv2.GaussianBlur(pixels, (0, 0), sigma)


def turn(pixels: Pixels) -> Pixels:
    return np.rot90(pixels)


def recompress(pixels: Pixels, quality: int = 50) -> Pixels:
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def haze(passed: float) -> Change:
    """A cataract: scattered light takes all but `passed` of the contrast, and some detail."""

    def change(pixels: Pixels) -> Pixels:
        veil = pixels[_lit(pixels)].mean(0) * 0.7 + 55
        hazy = passed * blur(2)(pixels) + (1 - passed) * veil
        return (hazy * _lit(pixels)[..., None]).astype(np.uint8)

    return change


def band(colours: int) -> Change:
    """A palette, whose count of colours is then hidden by saving as JPEG."""

    def change(pixels: Pixels) -> Pixels:
        return recompress(np.asarray(Image.fromarray(pixels).quantize(colours).convert("RGB")), 90)

    return change


def shrink(factor: float) -> Change:
    def change(pixels: Pixels) -> Pixels:
        small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        return recompress(small, 85)

    return change


def glare(pixels: Pixels) -> Pixels:
    """A phone's light, reflected in a hand-held lens beside the middle of the picture."""
    height, width = pixels.shape[:2]
    rows, columns = np.mgrid[:height, :width]
    distance = np.hypot(columns - 0.62 * width, rows - 0.42 * height) / (0.2 * width)
    weight = (0.15 + 0.8 * np.exp(-(distance**2))) * _lit(pixels)
    return (pixels + weight[..., None] * (255 - pixels)).astype(np.uint8)


def expose(gain: float) -> Change:
    return lambda pixels: recompress(cv2.convertScaleAbs(pixels, alpha=gain), 90)


def blank(pixels: Pixels, disc: Disc, *, inpaint: bool) -> Pixels:
    """Hide the disc under the crop's median colour, or under colours drawn in from around it."""
    centre, radius = (round(disc.cx), round(disc.cy)), round(0.7 * disc.diameter)
    mask = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), centre, radius, 1, -1)
    if inpaint:
        return cv2.inpaint(pixels, mask, 3, cv2.INPAINT_TELEA)
    return np.where(
        mask[..., None], np.median(pixels[_lit(pixels)], axis=0).astype(np.uint8), pixels
    )


def blend(crop: Pixels, disc: Disc, host: Pixels, place: Disc) -> Pixels:
    """Poisson-blend a crop's disc over the disc of a whole photograph."""
    scale = 1.1 * place.diameter / disc.diameter
    matrix = np.array(
        [[scale, 0, place.cx - scale * disc.cx], [0, scale, place.cy - scale * disc.cy]]
    )
    moved = cv2.warpAffine(cv2.GaussianBlur(crop, (0, 0), 0.3 / scale), matrix, host.shape[1::-1])
    mask = cv2.circle(
        np.zeros(host.shape[:2], np.uint8),
        (round(place.cx), round(place.cy)),
        round(1.1 * place.diameter),
        255,
        -1,
    )
    mask *= cv2.erode(np.pad(_lit(moved) & _lit(host), 1).astype(np.uint8), np.ones((9, 9)))[
        1:-1, 1:-1
    ]
    left, top, width, height = cv2.boundingRect(mask)
    return cv2.seamlessClone(
        moved, host, mask, (left + width // 2, top + height // 2), cv2.NORMAL_CLONE
    )
