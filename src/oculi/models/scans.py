"""B-scans to network input. Training and prediction both call this module."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from oculi.core.arrays import Pixels

Scans = NDArray[Any]
"""uint8, (B-scan, depth, width)."""

BACKGROUND = 20
"""The level of empty space in prepared B-scans."""


class ScanPreprocessing(BaseModel):
    """What a network sees of a volume. It is resampled, so its own resolution does not matter."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    slices: int = Field(
        default=16, ge=1, le=512, description="Evenly spaced B-scans, repeated if there are fewer"
    )
    depth: int = Field(default=96, ge=16, le=1024)
    width: int = Field(default=128, ge=16, le=1024)
    band: float = Field(
        default=1, ge=0.1, le=1, description="Below 1, the share of depth kept, along the retina"
    )
    depth_samples: int | None = Field(
        default=None, ge=2, description="First thin each A-scan to this many samples"
    )
    image: Literal["photograph", "picture", "fundus", "projection"] | None = None
    """The 2D image: a colour photograph, any other picture, the volume file's own fundus image, or
    a map made from the volume. If a recipe does not say, training goes by the data.
    """
    branches: Literal["both", "image", "volume"] = "both"

    @property
    def has_image_file(self) -> bool:
        return self.image not in ("fundus", "projection")

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.slices, self.depth, self.width

    @property
    def read_size(self) -> tuple[int, int]:
        return round(self.depth / self.band), self.width

    def prepare(self, scans: Scans) -> Scans:
        """From `read_size` to (B-scan, depth, width)."""
        scans = level(scans)
        return (
            scans if self.band == 1 else np.stack([straighten(scan, self.depth) for scan in scans])
        )

    @staticmethod
    def normalize(scans: Scans) -> NDArray[Any]:
        return (scans - np.float32(70)) / 58


def level(scans: Scans) -> Scans:
    """Remove the scanner's brightness and contrast."""
    floor, peak = np.quantile(scans, [0.4, 0.995])  # most of a B-scan is background
    levels = (np.arange(256) - floor) * (215 / max(peak - floor, 32)) + BACKGROUND
    return levels.clip(0, 255).round().astype(np.uint8)[scans]


def straighten(scan: NDArray[Any], depth: int) -> NDArray[Any]:
    """Cut a band along a parabola through the retina: that undoes tilt, and keeps lesions."""
    tissue = (
        np.maximum(cv2.GaussianBlur(scan, (0, 0), scan.shape[1] / 100) - np.float32(60), 0) ** 2
        + 1e-3
    )
    centres = np.arange(len(scan)) @ tissue / tissue.sum(0)  # (width,)
    trust = np.sqrt(tissue.sum(0))
    powers = np.vander(np.linspace(-1, 1, scan.shape[1]), 3)
    weights = trust
    for _ in range(3):
        line = powers @ np.linalg.lstsq(powers * weights[:, None], centres * weights)[0]
        weights = trust / (
            1 + (25 * (centres - line) / len(scan)) ** 2
        )  # the optic cup must not bend it
    rows = (line + np.arange(depth)[:, None] - depth / 2).astype(np.float32)
    columns = np.tile(np.arange(scan.shape[1], dtype=np.float32), (depth, 1))
    return cv2.remap(scan, columns, rows, cv2.INTER_LINEAR, borderValue=BACKGROUND)


def project(scans: Scans, size: int) -> Pixels:
    """An en-face picture whose colours are three slabs that follow the retina.

    Each is a sixteenth of the depth. Red lies highest, so it is bright where the nerve fibre layer
    is thick. The cup is dark in all three.
    """
    rows = max(scans.shape[1] // 16, 1)
    bands = np.stack([straighten(scan, 4 * rows)[: 3 * rows] for scan in level(scans)])
    maps = bands.reshape(len(scans), 3, rows, -1).mean(2, dtype=np.float32).transpose(0, 2, 1)
    maps = cv2.GaussianBlur(maps, (0, 0), maps.shape[1] / 90, sigmaY=maps.shape[0] / 90)
    return (
        cv2.resize(maps, (size, size), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    )
