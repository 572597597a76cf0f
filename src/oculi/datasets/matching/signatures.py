"""What matching and the audit keep of each picture once its pixels are freed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.core.arrays import Floats
from oculi.core.disc import Disc
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.core.parallel import map_in_order
from oculi.models.folder import DEFAULT_MODEL, open_model
from oculi.models.preprocessing import field_mask
from oculi.pipeline.locator import Locator
from oculi.pipeline.prepare import Preparer
from oculi.pipeline.request import Request
from oculi.pipeline.vessels import Vessels, trace_vessels

MAX_PICTURES = 100_000

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, kw_only=True)
class Signature:
    """One picture, in about 100 kB."""

    digest: bytes
    """Of the decoded pixels, so a copy with other metadata has the same."""
    width: int
    height: int
    colours: Floats
    """(15,): quantiles of each channel inside the camera's field, which say nothing of shape."""
    disc: Disc | None
    ungradable: str | None
    """Why `oculi predict` would not grade it."""
    vessels: Vessels


def read_signatures(paths: Sequence[Path]) -> Iterator[Signature | str]:
    """For each path, in order, its signature or why it cannot be read.

    signatures = list(read_signatures([Path("a.jpg"), Path("b.jpg")]))
    """
    if len(paths) > MAX_PICTURES:
        raise OculiError(
            f"{len(paths):,} pictures are past the limit of {MAX_PICTURES:,} for matching eyes. "
            "Audit a part at a time, and give every row a patient to train on them all."
        )
    model = open_model(DEFAULT_MODEL)
    preparer = Preparer(model.spec.preprocessing, Locator(model.open_locator()), model.spec.quality)
    return map_in_order(lambda path: _read_signature(path, preparer), paths)


def _read_signature(path: Path, preparer: Preparer) -> Signature | str:
    [prepared] = preparer.prepare([Request.of(path)])
    if prepared.error is not None:
        return prepared.error
    view = prepared.views[0]
    field = view.camera_field
    assert field
    photograph = field.photograph
    return Signature(
        digest=hashlib.sha256(photograph.pixels.tobytes()).digest(),
        width=photograph.width,
        height=photograph.height,
        colours=_colour_quantiles(field.pixels),
        disc=view.disc,
        ungradable=view.refusal,
        vessels=trace_vessels(field, view.disc and field.to_field(view.disc)),
    )


def _colour_quantiles(pixels: Floats) -> Floats:
    small = Square.covering(pixels).cut(pixels, 64)
    lit = small[field_mask(small) > 0]  # (pixels, 3)
    return np.quantile(lit if len(lit) else small[0], _QUANTILES, axis=0).ravel()
