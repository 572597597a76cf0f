"""From an image and a volume to what a paired network sees. Training and prediction both call this module."""

from dataclasses import dataclass, field

import numpy as np

from oculi.errors import UnreadableError
from oculi.images.identity import Identity, identify_photograph, parse_eye
from oculi.images.photograph import Photograph, Source, read_photograph
from oculi.images.pixels import Pixels
from oculi.images.volumes import Volume, read_volume, spread
from oculi.inference.framing import Frame, Framing
from oculi.inference.geometry import Square
from oculi.inference.gradability import UngradableError, check_picture
from oculi.inference.preprocessing import Floats, Preprocessing
from oculi.inference.scans import ScanPreprocessing, Scans, project

NO_IMAGE = "There is no 2D image, so this answer rests on the volume alone"
NO_VOLUME = "There is no volume, so this answer rests on the image alone"
IMAGE_UNUSED = "This model reads only the volume, so the image was not used"
VOLUME_UNUSED = "This model reads only the image, so the volume was not used"
FEW_SCANS = "The volume has far fewer B-scans than this model learnt from"

PROJECTED_SCANS = 128


@dataclass
class Pair:
    """One case. What is absent, or unused by the model, is None."""

    preprocessing: Preprocessing
    settings: ScanPreprocessing
    photograph: Photograph | None = None
    square: Pixels | None = None
    region: Square | None = None
    scans: Scans | None = None
    """Prepared, and not yet repeated to fill the network's channels."""
    numbers: list[int] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, image: Source | None, volume: Source | None, preprocessing: Preprocessing, eye: str | None) -> "Pair":
        """Raise UnreadableError if a file is bad, the two are not of one eye, or the model has nothing to read."""
        assert preprocessing.volume
        pair = cls(preprocessing, settings := preprocessing.volume)
        identity, photograph, scanned = Identity(parse_eye(eye)), None, None
        if image is not None:
            photograph = read_photograph(image, short_side=round(1.5 * preprocessing.size))
            identity = identity.join(identify_photograph(image), ("The case", "the photograph"))
        if volume is not None:
            scanned = read_volume(
                volume,
                most=max(settings.slices, PROJECTED_SCANS * (settings.image == "projection")),
                size=settings.read_size,
                depth_samples=settings.depth_samples,
                eye=identity.eye,
                fundus=settings.image == "fundus" or (settings.image == "photograph" and image is None),
            )
            identity.join(scanned.identity, ("The case" if parse_eye(eye) else "The photograph", "the volume"))
        pair._take_image(photograph, scanned)
        pair._take_scans(scanned)
        if pair.square is None and pair.scans is None:
            raise UnreadableError(f"This model needs {'a 2D image' if image is None else 'a volume'}, and has none")
        return pair

    def _take_image(self, photograph: Photograph | None, volume: Volume | None) -> None:
        settings, size = self.settings, self.preprocessing.size
        if photograph and (settings.branches == "volume" or not settings.has_image_file):
            self.doubts.append(IMAGE_UNUSED)
            photograph = None
        if settings.branches == "volume":
            return
        if volume and settings.image == "projection":
            self.square = project(volume.scans, size)
            self.photograph, self.region = Photograph(self.square, size, size), Square.covering(self.square)
            return
        if volume and volume.fundus is not None and (settings.image == "fundus" or is_colour_fundus(volume.fundus)):
            photograph = read_photograph(volume.fundus)
        if photograph is None:
            self.doubts.append(NO_IMAGE)
            return
        self.photograph = photograph
        self.square, self.region = Framing(photograph.pixels, self.preprocessing, Frame(photograph)).crop()

    def _take_scans(self, volume: Volume | None) -> None:
        settings = self.settings
        if settings.branches == "image":
            self.doubts += [VOLUME_UNUSED] * (volume is not None and settings.has_image_file)
        elif volume is None:
            self.doubts.append(NO_VOLUME)
        else:
            chosen = spread(min(settings.slices, len(volume.scans)), len(volume.scans))
            self.scans, self.numbers = settings.prepare(volume.scans[chosen]), [volume.numbers[i] for i in chosen]
            self.doubts += [FEW_SCANS] * (2 * len(chosen) < settings.slices)

    def check(self) -> None:
        """Raise UngradableError for pictures that show nothing, or not what the model learnt from."""
        if self.scans is not None and self.scans.std() < 1:
            raise UngradableError("The B-scans are blank")
        if self.square is not None:
            check_picture(self.square, needs_colour=False)
            if self.settings.image == "photograph" and not is_colour_fundus(self.square):
                raise UngradableError("The image is not a colour fundus photograph. Give a B-scan as the volume")

    def pixels(self) -> tuple[Pixels, Scans]:
        """The square and the B-scans at the network's sizes. One that is absent is black."""
        size, shape = self.preprocessing.size, self.settings.shape
        return (
            np.zeros((size, size, 3), np.uint8) if self.square is None else self.square,
            np.zeros(shape, np.uint8) if self.scans is None else self.scans[spread(shape[0], len(self.scans))],
        )


def is_colour_fundus(pixels: Pixels) -> bool:
    try:
        check_picture(pixels, needs_colour=True)
    except UngradableError:
        return False
    return True


def network_inputs(preprocessing: Preprocessing, square: Pixels, scans: Scans) -> dict[str, Floats]:
    return {
        "image": preprocessing.normalize(square),
        "volume": ScanPreprocessing.normalize(scans),
        "present": np.array([square.any(), scans.any()], np.float32),
    }
