"""What preparing a case leaves for the later stages."""

from dataclasses import dataclass, field

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.core.identity import Identity
from oculi.models.preprocessing import Preprocessing
from oculi.models.scans import Scans
from oculi.pipeline.fields import Field
from oculi.pipeline.request import Request


@dataclass(frozen=True, kw_only=True)
class View:
    """One eye, ready for the network unless it has a `refusal`. What is absent is None."""

    camera_field: Field | None = None
    disc: Disc | None = None
    """In full-size pixels."""
    is_disc_given: bool = False
    region: Square | None = None
    """Where `square` lies, in full-size pixels."""
    square: Pixels | None = None
    """What the network sees of the 2D image."""
    scans: Scans | None = None
    """Prepared, and not yet repeated to fill the network's channels."""
    scan_numbers: list[int] = field(default_factory=list)
    clinical: Floats | None = None
    """The clinical history, encoded."""
    doubts: list[str] = field(default_factory=list)
    """Reasons for review, whatever the network answers."""
    refusal: str | None = None
    """Why this eye is ungradable."""

    @classmethod
    def cut(cls, camera_field: Field, disc: Disc | None, preprocessing: Preprocessing) -> "View":
        """Cut out the network's square. Training and prediction both get their crops here."""
        inside = disc and camera_field.to_field(disc)
        region = preprocessing.region(camera_field.pixels, inside)
        return cls(
            camera_field=camera_field,
            disc=disc,
            region=camera_field.square_to_picture(region),
            square=region.cut(camera_field.pixels, preprocessing.size),
        )


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A case that has been read. It has a view of each eye in its file, or else an `error`."""

    request: Request
    identity: Identity
    views: list[View] = field(default_factory=list)
    error: str | None = None
    is_disputed: bool = False
    """Whether the error is that sources disagree about the patient, eye or date."""
