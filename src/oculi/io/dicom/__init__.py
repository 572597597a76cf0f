"""DICOM files: their tags, whose eye they show, and their pixels."""

from oculi.io.dicom.dataset import (
    TRANSFER_SYNTAXES,
    holds_volume,
    number_of_frames,
    read_dataset,
    read_tags,
)
from oculi.io.dicom.identity import read_frame_eyes, read_identity
from oculi.io.dicom.photographs import list_photographs

__all__ = [
    "TRANSFER_SYNTAXES",
    "holds_volume",
    "list_photographs",
    "number_of_frames",
    "read_dataset",
    "read_frame_eyes",
    "read_identity",
    "read_tags",
]
