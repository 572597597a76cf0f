"""One look at each picture, which keeps all that the audit needs and none of the pixels."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.datasets.vessels import Vessels, trace_vessels
from oculi.errors import OculiError, UnreadableError
from oculi.inference.framing import Framing
from oculi.inference.geometry import Disc, Square
from oculi.inference.gradability import UngradableError
from oculi.inference.locator import Locator
from oculi.inference.model_folder import DEFAULT_LOCATOR, DEFAULT_MODEL, open_model
from oculi.inference.parallel import map_in_order
from oculi.inference.preprocessing import Floats, Preprocessing, field_mask
from oculi.inference.runtime import open_network

MAX_PICTURES = 100_000
"""Each takes about 100 kB of memory."""


@dataclass(frozen=True)
class Look:
    digest: bytes
    """Of the decoded pixels, so a copy with other metadata has the same."""
    width: int
    height: int
    colours: Floats
    """Quantiles of each channel inside the camera's field, which say nothing of shape."""
    disc: Disc | None
    ungradable: str | None
    """Why `oculi predict` would not grade it."""
    vessels: Vessels


def survey(paths: Sequence[Path]) -> Iterator[Look | str]:
    """For each path, in order, its look or why it cannot be read."""
    if len(paths) > MAX_PICTURES:
        raise OculiError(
            f"{len(paths):,} pictures are past the limit of {MAX_PICTURES:,} for matching eyes. "
            "Audit a part at a time, and give every row a patient to train on them all."
        )
    model = open_model(DEFAULT_LOCATOR)
    locator = Locator(open_network(model), model.info.preprocessing)
    preprocessing = open_model(DEFAULT_MODEL).info.preprocessing
    return map_in_order(lambda path: _look(path, locator, preprocessing), paths)


def _look(path: Path, locator: Locator, preprocessing: Preprocessing) -> Look | str:
    ungradable = None
    try:
        framing = Framing.read(path, preprocessing)
        framing.find_disc(locator, None)
    except UnreadableError as error:
        return str(error)
    except UngradableError as error:
        ungradable = str(error)
    frame, photograph = framing.frame, framing.frame.photograph
    small = Square.covering(frame.field).cut(frame.field, 64)
    lit = small[field_mask(small) > 0]
    return Look(
        digest=hashlib.sha256(photograph.pixels.tobytes()).digest(),
        width=photograph.width,
        height=photograph.height,
        colours=np.quantile(lit if len(lit) else small[0], (0.05, 0.25, 0.5, 0.75, 0.95), axis=0).ravel(),
        disc=framing.disc,
        ungradable=ungradable,
        vessels=trace_vessels(frame, framing.disc and frame.to_field(framing.disc)),
    )
