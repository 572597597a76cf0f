"""From an image and a volume to what a paired network sees."""

from dataclasses import replace

import numpy as np

from oculi.core.arrays import Floats, Pixels
from oculi.core.errors import UngradableError, UnreadableError
from oculi.core.geometry import Square
from oculi.core.identity import Identity, settle
from oculi.io.photograph import Photograph, Source, read_photograph
from oculi.io.volumes import Volume, is_volume, read_volume, spread
from oculi.models.preprocessing import Preprocessing
from oculi.models.scans import ScanPreprocessing, Scans, project
from oculi.pipeline.fields import Field, find_fields
from oculi.pipeline.gradability import check_picture, is_colour_fundus
from oculi.pipeline.request import Request
from oculi.pipeline.views import View

NO_IMAGE = "There is no 2D image, so this answer rests on the volume alone"
NO_VOLUME = "There is no volume, so this answer rests on the image alone"
IMAGE_UNUSED = "This model reads only the volume, so the image was not used"
VOLUME_UNUSED = "This model reads only the image, so the volume was not used"
FEW_SCANS = "The volume has far fewer B-scans than this model learnt from"

PROJECTED_SCANS = 128


def read_pair(request: Request, preprocessing: Preprocessing, sources: dict[str, Identity]) -> View:
    """Read one eye's image and volume, and add what each file states to `sources`.

    Raise UnreadableError if a file is bad or the model has nothing to read.
    """
    settings = preprocessing.volume
    assert settings
    image, volume_source = request.image, request.volume
    if volume_source is None and image is not None and is_volume(image):
        image, volume_source = None, image

    photograph = None
    if image is not None:
        photograph = read_photograph(image, short_side=round(1.5 * preprocessing.size))
        sources["the photograph"] = photograph.identity
    volume = None
    if volume_source is not None:
        volume = _read_volume(volume_source, settings, settle(sources).eye, photograph)
        # A scan may be taken on another day than the photograph, which then dates the case.
        sources["the volume"] = (
            replace(volume.identity, date=None) if photograph else volume.identity
        )

    view = _add_scans(_view_image(photograph, volume, preprocessing), volume, settings)
    if view.square is None and view.scans is None:
        missing = "a 2D image" if image is None else "a volume"
        raise UnreadableError(f"This model needs {missing}, and has none")
    try:
        _check(view, settings)
    except UngradableError as error:
        return replace(view, refusal=str(error))
    return view


def pair_pixels(view: View, preprocessing: Preprocessing) -> tuple[Pixels, Scans]:
    """The square and the B-scans at the network's sizes. One that is absent is black."""
    assert preprocessing.volume
    shape = preprocessing.volume.shape  # (B-scans, depth, width)
    square = view.square
    if square is None:
        square = np.zeros((preprocessing.size, preprocessing.size, 3), np.uint8)
    if view.scans is None:
        return square, np.zeros(shape, np.uint8)
    return square, view.scans[spread(shape[0], len(view.scans))]


def pair_inputs(preprocessing: Preprocessing, square: Pixels, scans: Scans) -> dict[str, Floats]:
    """A paired network's inputs for one case."""
    return {
        "image": preprocessing.normalize(square),  # (3, size, size)
        "volume": ScanPreprocessing.normalize(scans),  # (B-scans, depth, width)
        "present": np.array([square.any(), scans.any()], np.float32),  # (2,)
    }


def _read_volume(
    source: Source, settings: ScanPreprocessing, eye: str | None, photograph: Photograph | None
) -> Volume:
    is_projected = settings.image == "projection"
    lacks_photograph = settings.image == "photograph" and photograph is None
    return read_volume(
        source,
        most=max(settings.slices, PROJECTED_SCANS) if is_projected else settings.slices,
        size=settings.read_size,
        depth_samples=settings.depth_samples,
        eye=eye,
        fundus=settings.image == "fundus" or lacks_photograph,
    )


def _view_image(
    photograph: Photograph | None, volume: Volume | None, preprocessing: Preprocessing
) -> View:
    settings = preprocessing.volume
    assert settings
    doubts = []
    if photograph and (settings.branches == "volume" or not settings.has_image_file):
        doubts.append(IMAGE_UNUSED)
        photograph = None
    if settings.branches == "volume":
        return View(doubts=doubts)
    if volume and settings.image == "projection":
        square = project(volume.scans, preprocessing.size)
        field = Field(Photograph(square, len(square), len(square)), square, 0, 0)
        region = Square.covering(square)
        return View(camera_field=field, region=region, square=square, doubts=doubts)
    own = volume.fundus if volume else None
    if own is not None and (settings.image == "fundus" or is_colour_fundus(own)):
        photograph = read_photograph(own)
    if photograph is None:
        return View(doubts=[*doubts, NO_IMAGE])
    return replace(View.cut(Field.whole(photograph), None, preprocessing), doubts=doubts)


def _add_scans(view: View, volume: Volume | None, settings: ScanPreprocessing) -> View:
    if settings.branches == "image":
        is_unused = volume is not None and settings.has_image_file
        return replace(view, doubts=[*view.doubts, VOLUME_UNUSED]) if is_unused else view
    if volume is None:
        return replace(view, doubts=[*view.doubts, NO_VOLUME])
    chosen = spread(min(settings.slices, len(volume.scans)), len(volume.scans))
    has_few = 2 * len(chosen) < settings.slices
    return replace(
        view,
        scans=settings.prepare(volume.scans[chosen]),
        scan_numbers=[volume.numbers[index] for index in chosen],
        doubts=[*view.doubts, FEW_SCANS] if has_few else view.doubts,
    )


def _check(view: View, settings: ScanPreprocessing) -> None:
    """Refuse pictures that show nothing, or not what the model learnt from."""
    if view.scans is not None and view.scans.std() < 1:
        raise UngradableError("The B-scans are blank")
    if view.square is None or view.camera_field is None:
        return
    check_picture(view.square, needs_colour=False)
    is_photograph = settings.image == "photograph"
    if is_photograph and not is_colour_fundus(view.square):
        raise UngradableError(
            "The image is not a colour fundus photograph. Give a B-scan as the volume"
        )
    photograph = view.camera_field.photograph
    if photograph.frames > 1 or (is_photograph and len(find_fields(photograph)) > 1):
        raise UngradableError("The image shows several eyes, and a volume goes with one: split it")
