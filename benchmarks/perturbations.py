"""Changes to a disc crop for the robustness benchmark. They share no code with training's augmentation."""

from collections.abc import Callable

import cv2
import numpy as np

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


def recompress(pixels: Pixels) -> Pixels:
    return cv2.imdecode(
        cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 50])[1],
        cv2.IMREAD_COLOR_RGB,
    )


def haze(pixels: Pixels) -> Pixels:
    """A dense cataract: scattered light takes most of the contrast, and some of the detail."""
    veil = pixels[_lit(pixels)].mean(0) * 0.7 + 55
    return ((0.3 * blur(2)(pixels) + 0.7 * veil) * _lit(pixels)[..., None]).astype(np.uint8)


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
