"""Pixels to network input. Training and prediction both call this module."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import BLACK_LEVEL, Square, brightest_channel
from oculi.models.clinical import ClinicalColumn
from oculi.models.scans import ScanPreprocessing

LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 12)
"""The offset keeps noise in a nearly black channel from being magnified."""


class Preprocessing(BaseModel):
    """What part of a picture a network sees, and how its values are scaled."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    view: Literal["disc", "whole"] = "disc"
    size: int = Field(default=128, ge=32, le=1024, multiple_of=32)
    diameters: float = Field(
        default=2.2, ge=1, le=6, description="The side of a disc crop, in disc diameters"
    )
    normalization: Literal["flatten", "red-green", "plain"] = "flatten"
    volume: ScanPreprocessing | None = None
    clinical: tuple[ClinicalColumn, ...] | None = None
    """The columns of clinical history that it reads beside the pictures."""

    @property
    def clinical_features(self) -> int:
        return sum(column.features for column in self.clinical or ())

    def region(self, field: Pixels, disc: Disc | None) -> Square:
        if self.view == "whole" or disc is None:
            return Square.covering(field)
        return Square.around(disc, self.diameters)

    def normalize(self, square: Pixels) -> Floats:
        """Return float32 (3, size, size)."""
        values = (
            (square - np.float32(114)) / 58 if self.normalization == "plain" else flatten(square)
        )
        if (
            self.normalization == "red-green"
        ):  # the retina returns so little blue that it mostly shows the camera
            values[..., 2] = values[..., 1]
        return np.ascontiguousarray(values.transpose(2, 0, 1))


def field_mask(square: Pixels) -> NDArray[Any]:
    """1 inside the camera's field and 0 outside, less the field's soft edge."""
    lit = (brightest_channel(square) > BLACK_LEVEL).astype(np.uint8)
    return cv2.erode(lit, np.ones((5, 5), np.uint8))


def local_mean(values: Floats, mask: Floats, sigma: float) -> Floats:
    """A wide Gaussian blur of only the pixels under the mask, which has the shape of `values`."""
    height, width = values.shape[:2]
    step = 4 if sigma >= 6 else 1  # a wide blur loses nothing on a smaller grid

    def blur(array: Floats) -> Floats:
        small = cv2.resize(array, (width // step, height // step), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(small, (0, 0), sigma / step)

    return cv2.resize(blur(values * mask) / (blur(mask) + 1e-6), (width, height))


def flatten(square: Pixels) -> Floats:
    """Remove what the camera and the eye's pigment add: lighting, colour cast, gain and gamma.

    In the logarithm, gain is an offset and gamma a factor. Subtracting the local mean removes the
    first, and dividing each channel by its spread the second. Outside the field the result is 0.
    """
    lit = field_mask(square)
    mask = cv2.merge([lit.astype(np.float32)] * 3)
    levels = cv2.LUT(square, LOG_LEVELS)
    detail = (levels - local_mean(levels, mask, sigma=square.shape[0] / 6)) * mask
    spread = cv2.meanStdDev(detail, mask=lit)[1].ravel() + 0.015
    return cv2.transform(detail, np.diag(1 / spread)).clip(-5, 5)
