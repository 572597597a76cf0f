"""Whether a picture can be graded at all, and whether its grade can be trusted."""

import cv2
import numpy as np

from oculi.images.pixels import Pixels
from oculi.inference.geometry import BLACK_LEVEL, Disc, Square
from oculi.inference.locator import Sighting
from oculi.inference.quality import Quality


class UngradableError(Exception):
    """The picture was read but cannot be graded. The message tells the photographer why."""


def check_picture(field: Pixels, *, needs_colour: bool) -> None:
    step = max(min(field.shape[:2]) // 64, 1)
    sample = np.ascontiguousarray(field[::step, ::step])
    if sample.max() <= BLACK_LEVEL:
        raise UngradableError("The picture is black: retake it with more light")
    if cv2.meanStdDev(sample)[1].max() < 1:
        raise UngradableError("The picture is blank")
    red, green, blue = (plane.astype(np.int16) for plane in cv2.split(sample))
    is_grey = np.mean(np.abs(red - green) + np.abs(green - blue) > 8) < 0.05
    if needs_colour and (is_grey or red.mean() < 0.6 * green.mean()):
        raise UngradableError(
            "Not a colour fundus photograph: red-free pictures, angiograms, OCT scans and documents cannot be graded"
        )


def choose_disc(field: Pixels, sightings: list[Sighting]) -> Sighting:
    best, *others = sightings
    if best.logit < 0:
        raise UngradableError("No optic disc found: use a colour fundus photograph with the whole disc in view")
    if others and others[0].logit > max(best.logit - 2, 3):
        raise UngradableError("More than one optic disc seems to be in view: give one eye in each picture")
    if best.disc.diameter < 0.055 * Square.covering(field).side:
        raise UngradableError("The disc is too small a part of the picture: ultra-widefield views cannot be graded")
    return best


def check_given_disc(field: Pixels, disc: Disc) -> None:
    height, width = field.shape[:2]
    if not (0 <= disc.cx <= width and 0 <= disc.cy <= height and 4 <= disc.diameter <= max(width, height)):
        raise UngradableError("The box does not fit inside the photograph: draw it around the disc")


def judge_quality(quality: Quality, sighting: Sighting) -> list[str]:
    """Raise if the disc cannot be graded. Otherwise return the reasons to doubt its grade.

    Haze and blur mimic swelling and also hide it. Each doubtful limit is near the 5th percentile of
    gradable training photographs, and each hard limit lies below nearly all of them.
    """
    refusals = {
        "The disc is partly out of view: retake with the disc nearer the middle": quality.visible < 0.75,
        "The disc is too dark: retake with more light or a wider pupil": quality.brightness < 25,
        "The disc is overexposed: retake with less flash": quality.glare > 0.4,
        "The disc is too blurred: refocus and retake, or use the full-size file": quality.sharpness < 0.46,
        "The disc is too hazy for its vessels to be seen: retake if the media allow": quality.contrast < 0.012,
    }
    for reason, applies in refusals.items():
        if applies:
            raise UngradableError(reason)
    doubts = {
        "The disc is hazy or blurred, which can mimic or hide swelling: retake if possible": (
            quality.sharpness < 0.6 or quality.contrast < 0.037
        ),
        "The disc is poorly lit: retake if possible": quality.brightness < 45 or quality.glare > 0.2,
        "The disc's margin is partly out of view: retake if possible": quality.visible < 0.95,
        "No vessels can be seen on the disc: it may be covered, or badly swollen": quality.detail < 0.7,
        "The disc was hard to identify: check that the box is on it": sighting.logit < 2.5,
    }
    return [reason for reason, applies in doubts.items() if applies]
