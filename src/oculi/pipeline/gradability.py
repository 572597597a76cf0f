"""Whether a picture can be graded at all, and whether its grade can be trusted.

Each check raises UngradableError, in words that tell the photographer what to do.
"""

import cv2
import numpy as np
from PIL import Image

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.errors import UngradableError
from oculi.core.geometry import BLACK_LEVEL, brightest_channel, every_nth_pixel
from oculi.models.runtime import Tensors
from oculi.models.spec import DetailLimits, Obstacle, QualityLimits
from oculi.pipeline.locator import SURE_LOGIT, Sighting, has_room_for_more
from oculi.pipeline.quality import Quality

SMALLEST_DISC = 0.055
"""As a share of one photograph's width. Only an ultra-widefield camera shows it smaller."""
PALETTE_COLOURS = 256
BARE_RETINA_LOGIT = -2.0
"""A close look at retina with no disc scores below this, and at a blurred, swollen disc above."""

RETAKE_ADVICE = {
    Obstacle.HAZE: "The disc is hazy, which can mimic or hide swelling: clean the lens and retake, "
    "with a wider pupil if possible",
    Obstacle.BLUR: "The disc is blurred, which can mimic or hide swelling: refocus and retake",
    Obstacle.SMALL_SIZE: "The disc is blurred or has too few pixels: use the full-size file, or "
    "refocus and retake",
    Obstacle.BANDING: "The picture is banded or heavily compressed, which can hide swelling: use "
    "the camera's own file, or change the flash and retake",
    Obstacle.GLARE: "Glare lies over the disc: tilt the lens or centre it on the pupil, and retake",
    Obstacle.EXPOSURE: "The disc is too dark or too bright: change the flash and retake",
    Obstacle.COVER: "Something seems to cover the disc: retake with the lids and lashes clear",
    Obstacle.EDGE: "The disc is partly out of view: retake with the disc nearer the middle",
}
HAZY = "The disc is hazy or blurred, which can mimic or hide swelling: retake if possible"

FALSIFYING = (Obstacle.BANDING, Obstacle.COVER)
"""These can draw a sharp margin where the disc has none."""
UNCLEAR = {HAZY} | {RETAKE_ADVICE[one] for one in Obstacle if one not in FALSIFYING}
"""Doubts of a picture that only shows less. A stricter limit for clearing may take their place."""


def check_picture(field: Pixels, *, needs_colour: bool) -> None:
    """Refuse a picture that shows nothing or, with `needs_colour`, is not a colour fundus."""
    sample = _sample(field)
    if sample.max() <= BLACK_LEVEL:
        raise UngradableError("The picture is black: retake it with more light")
    if cv2.meanStdDev(sample)[1].max() < 1:
        raise UngradableError("The picture is blank")
    if needs_colour and not _has_fundus_colours(sample):
        raise UngradableError(
            "Not a colour fundus photograph: grey or red-free pictures, angiograms, OCT scans and "
            "documents cannot be graded"
        )


def is_colour_fundus(pixels: Pixels) -> bool:
    try:
        check_picture(pixels, needs_colour=True)
    except UngradableError:
        return False
    return True


def check_sighting(field: Pixels, sighting: Sighting, *, discs_in_field: int) -> None:
    if sighting.logit < 0:
        raise UngradableError(
            "No optic disc found: use a colour fundus photograph with the whole disc in view"
        )
    if sighting.disc.diameter < SMALLEST_DISC * max(field.shape[:2]) / discs_in_field:
        raise UngradableError(
            "The disc is too small a part of the picture: ultra-widefield views cannot be graded"
        )


def check_given_disc(field: Pixels, disc: Disc) -> None:
    height, width = field.shape[:2]
    is_inside = 0 <= disc.cx <= width and 0 <= disc.cy <= height
    if not (is_inside and 4 <= disc.diameter <= max(width, height)):
        raise UngradableError("The box does not fit inside the photograph: draw it around the disc")


def confirm_given_disc(box: Disc, seen: Sighting, *, likeliest: Sighting) -> Sighting:
    """The user's box, as sure as the locator is that a disc fills it.

    `seen` is the best place near the box, and `likeliest` the best in the whole field. An empty box
    is refused if the disc is plainly elsewhere. If the locator can make out no disc anywhere, the
    box is graded with a doubt, since it may hold a badly swollen one.
    """
    is_empty = seen.logit < BARE_RETINA_LOGIT or seen.disc.distance(box) > 0.6 * box.diameter
    if is_empty and likeliest.logit > SURE_LOGIT:
        raise UngradableError("The box is not on the optic disc: centre it on the disc")
    is_centred = seen.disc.distance(box) < box.diameter / 3
    is_alike = 0.6 < seen.disc.diameter / box.diameter < 1.6
    return Sighting(box, seen.logit if is_centred and is_alike else 0)


def check_colour_depth(field: Pixels) -> None:
    """A palette turns a swollen disc's soft margin into steps, which look like a sharp one.

    The colours are counted, since a picture may have been saved again without its palette.
    """
    views = (_sample(field), field)  # the sample settles nearly every picture, and quickly
    if all(Image.fromarray(view).getcolors(PALETTE_COLOURS) for view in views):
        raise UngradableError(
            "The picture was reduced to 256 colours or fewer, which can hide swelling: "
            "use the camera's own file"
        )


def doubt_unseen_eye(field: Pixels, sightings: list[Sighting]) -> list[str]:
    """A long picture with one small disc may be two photographs, and hide the other disc."""
    is_long = max(field.shape[:2]) > 1.4 * min(field.shape[:2])
    if is_long and len(sightings) == 1 and has_room_for_more(field, sightings[0].disc):
        return [
            "The picture may show a second eye whose disc was not found: give each its own file"
        ]
    return []


def judge_quality(quality: Quality, sighting: Sighting, limits: QualityLimits) -> list[str]:
    """Raise if the disc cannot be graded. Otherwise return the reasons to doubt its grade."""
    least = limits.refuse
    if quality.visible < least.visible:
        raise UngradableError(
            "The disc is partly out of view: retake with the disc nearer the middle"
        )
    if quality.brightness < least.brightness:
        raise UngradableError("The disc is too dark: retake with more light or a wider pupil")
    if quality.glare > least.glare:
        raise UngradableError("The disc is overexposed: retake with less flash")
    if quality.sharpness < least.sharpness:
        raise UngradableError(
            "The disc is too blurred: refocus and retake, or use the full-size file"
        )
    if quality.contrast < least.contrast:
        raise UngradableError(
            "The disc is too hazy for its vessels to be seen: retake if the media allow"
        )

    good = limits.doubt
    doubts = []
    if quality.sharpness < good.sharpness or quality.contrast < good.contrast:
        doubts.append(HAZY)
    if quality.brightness < good.brightness or quality.glare > good.glare:
        doubts.append("The disc is poorly lit: retake if possible")
    if quality.visible < good.visible:
        doubts.append("The disc's margin is partly out of view: retake if possible")
    if quality.detail < limits.least_detail:
        doubts.append("No vessels can be seen on the disc: it may be covered, or badly swollen")
    if quality.banding > limits.most_banding:
        doubts.append(RETAKE_ADVICE[Obstacle.BANDING])
    if sighting.logit < SURE_LOGIT:
        doubts.append("The disc was hard to identify: check that the box is on it")
    return doubts


def judge_lost_detail(outputs: Tensors, limits: DetailLimits | None) -> tuple[str | None, bool]:
    """The network's own view: advice if swelling could hide here, and whether to refuse."""
    if limits is None or outputs["lost_detail"] < limits.doubt:
        return None, False
    obstacle = list(Obstacle)[outputs["obstacles"].argmax()]
    return RETAKE_ADVICE[obstacle], bool(outputs["lost_detail"] >= limits.refuse)


def is_far_from_refused(outputs: Tensors, limits: DetailLimits | None) -> bool:
    """Whether enough detail is left for a very sure answer to outweigh an `UNCLEAR` doubt."""
    return limits is not None and bool(outputs["lost_detail"] < limits.refuse / 2)


def _sample(field: Pixels) -> Pixels:
    return every_nth_pixel(field, max(min(field.shape[:2]) // 64, 1))


def _has_fundus_colours(sample: Pixels) -> bool:
    """Colour must fill a third of what is lit, so that a caption does not count for the picture."""
    red, green, blue = (plane.astype(np.int16) for plane in cv2.split(sample))
    coloured = np.abs(red - green) + np.abs(green - blue) > 8
    brightness = brightest_channel(sample)
    lit = (brightness > 2 * BLACK_LEVEL) & (coloured | (brightness < 245))  # less white paper
    is_grey = coloured.mean() < max(0.05, lit.mean() / 3)
    return not is_grey and red.mean() >= 0.6 * green.mean()
