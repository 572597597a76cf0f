"""From a file to the camera's fields in it, each decoded at the scale that a network needs."""

from oculi.core.errors import UnreadableError
from oculi.io.photograph import Source, read_again, read_frames
from oculi.models.preprocessing import Preprocessing
from oculi.pipeline.fields import MOST_FIELDS, Field, find_fields

USUAL_DIAMETERS = 6
"""A photograph is about this many disc diameters high."""
ALLOWED_ENLARGEMENT = 1.2
"""Pixels that would be enlarged by more than this are decoded again, at a larger scale."""


def read_fields(source: Source, preprocessing: Preprocessing) -> list[Field]:
    """Every field of every frame, or UnreadableError. A model of whole pictures splits no frame."""
    crops_across = USUAL_DIAMETERS / preprocessing.diameters
    wanted = round(preprocessing.size * (crops_across if preprocessing.view == "disc" else 1.5))
    fields: list[Field] = []
    for photograph in read_frames(source, short_side=wanted):
        if preprocessing.view == "whole":
            fields.append(Field.whole(photograph))
        else:
            fields += _split(source, find_fields(photograph), wanted)
        if max(len(fields), photograph.frames) > MOST_FIELDS:
            raise UnreadableError(
                f"The file holds more than {MOST_FIELDS} pictures: save each in a file of its own"
            )
    return fields


def enlarge(source: Source, field: Field, factor: float) -> Field:
    """The same field with `factor` times the pixels across, if the file has them."""
    small = field.photograph
    if factor <= ALLOWED_ENLARGEMENT or small.scale == 1:
        return field
    short_side = round(min(small.pixels.shape[:2]) * factor)
    large = read_again(source, small, short_side=short_side)
    height, width = field.pixels.shape[:2]
    edges = (field.left, field.top, field.left + width, field.top + height)
    left, top, right, bottom = (round(edge * small.scale / large.scale) for edge in edges)
    return Field(large, large.pixels[top:bottom, left:right], left, top)


def _split(source: Source, fields: list[Field], wanted: int) -> list[Field]:
    """Give each of a page's fields as many pixels as it would get in a file of its own."""
    if len(fields) == 1:
        return fields
    smallest = min(fields, key=lambda field: min(field.pixels.shape[:2]))
    larger = enlarge(source, smallest, wanted / min(smallest.pixels.shape[:2]))
    again = fields if larger is smallest else find_fields(larger.photograph)
    return again if len(again) >= len(fields) else fields
