"""From a file to the square that a classifier sees."""

from dataclasses import dataclass

from oculi.images.photograph import Photograph, Source, read_photograph
from oculi.images.pixels import Pixels
from oculi.inference.geometry import Disc, Square, trim_to_field
from oculi.inference.gradability import check_given_disc, check_picture, choose_disc, judge_quality
from oculi.inference.locator import Locator, Sighting
from oculi.inference.preprocessing import Preprocessing
from oculi.inference.quality import measure_quality


class Frame:
    """A photograph trimmed to the camera's field, with the way to and from full-size pixels."""

    def __init__(self, photograph: Photograph) -> None:
        self.photograph = photograph
        self.field, self.left, self.top = trim_to_field(photograph.pixels)

    def to_picture(self, disc: Disc) -> Disc:
        return disc.moved(dx=self.left, dy=self.top).moved(scale=self.photograph.scale)

    def to_field(self, disc: Disc) -> Disc:
        return disc.moved(scale=1 / self.photograph.scale, dx=-self.left, dy=-self.top)


@dataclass
class Framing:
    """One picture on its way to the classifier. It keeps what was learnt if a step refuses the picture."""

    source: Source
    preprocessing: Preprocessing
    frame: Frame
    disc: Disc | None = None
    """In full-size pixels."""

    @classmethod
    def read(cls, source: Source, preprocessing: Preprocessing) -> "Framing":
        """Decode at a scale where a disc of the usual size, a sixth of the height, fills the crop."""
        discs_across = 6 / preprocessing.diameters if preprocessing.view == "disc" else 1.5
        photograph = read_photograph(source, short_side=round(preprocessing.size * discs_across))
        return cls(source, preprocessing, Frame(photograph))

    def crop(self) -> tuple[Pixels, Square]:
        """The classifier's square, and where it lies in the full-size picture."""
        frame = self.frame
        region = self.preprocessing.region(frame.field, self.disc and frame.to_field(self.disc))
        placed = frame.to_picture(Disc(region.cx, region.cy, region.side, region.side))
        return region.cut(frame.field, self.preprocessing.size), Square.around(placed, 1)

    def find_disc(self, locator: Locator, given: Disc | None) -> list[str]:
        """Set `disc` and return the reasons to doubt a grade, or raise UngradableError."""
        field = self.frame.field
        check_picture(field, needs_colour=self.preprocessing.view == "disc")
        if self.preprocessing.view == "whole":
            return []
        if given:
            disc = self.frame.to_field(given)
            check_given_disc(field, disc)
            seen = locator.look_closely(field, disc)
            agrees = seen.disc.distance(disc) < disc.diameter / 3 and 0.6 < seen.disc.diameter / disc.diameter < 1.6
            sighting = Sighting(disc, seen.logit if agrees else 0)
        else:
            sighting = choose_disc(field, locator.locate(field))
        self.disc = given or self.frame.to_picture(sighting.disc)
        shortfall = self.preprocessing.size / (sighting.disc.diameter * self.preprocessing.diameters)
        if shortfall > 1.2 and self.frame.photograph.scale > 1:
            short_side = round(min(self.frame.photograph.pixels.shape[:2]) * shortfall)
            self.frame = Frame(read_photograph(self.source, short_side=short_side))
        return judge_quality(measure_quality(self.frame.field, self.frame.to_field(self.disc)), sighting)
