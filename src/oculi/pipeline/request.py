"""One case as the pipeline takes it, whichever interface it came through."""

import datetime
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from oculi.core.case import Case
from oculi.core.disc import Disc
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.photograph import Source
from oculi.models.clinical import tidy_name


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to read, and what is known of it before any file is opened.

    >>> Request.of("a.jpg").name
    'a.jpg'
    """

    name: str
    """The record's `input`."""
    image: Source | None = None
    volume: Source | None = None
    volume_name: str | None = None
    disc: Disc | None = None
    """The user's box, in full-size pixels, which replaces the locator's."""
    frame: int = 0
    """Which of the file's frames or pages that box is on."""
    stated: Mapping[str, Identity] = field(default_factory=dict)
    """Whose eye this is said to be, under words for who says so, such as "the manifest"."""
    clinical: Mapping[str, str] = field(default_factory=dict)
    """What is known of the history, by lower-case name. A model reads those that it learnt from."""
    refusal: str | None = None
    """Why the answer is an error, whatever the files hold."""

    @classmethod
    def of(cls, item: "Source | Case | Request") -> "Request":
        """From a photograph alone, or from a case with all that its manifest says."""
        if isinstance(item, Request):
            return item
        if not isinstance(item, Case):
            return cls(name=name_of(item), image=item)
        return cls(
            name=item.name,
            image=item.image,
            volume=item.volume,
            volume_name=None if item.volume is None else name_of(item.volume),
            stated={"the manifest" if item.row else "the file's name": item.identity},
            clinical=item.columns,
            refusal=item.refusal,
        )

    @classmethod
    def typed(
        cls,
        image: Source | None,
        *,
        volume: Source | None = None,
        disc: Disc | None = None,
        name: str | None = None,
        patient: str | None = None,
        eye: str | None = None,
        date: str | datetime.date | None = None,
        patient_name: str | None = None,
        reference: str | None = None,
        clinical: Mapping[str, object] | None = None,
    ) -> "Request":
        """From what a user typed or a program passed. Words that are unclear make it an error.

        `patient` is an id, and `reference` is an id or a date of birth.
        """
        request = cls(
            name=name_of(volume if image is None else image) if name is None else name,
            image=image,
            volume=volume,
            volume_name=None if volume is None else name_of(volume),
            disc=disc,
            clinical={
                tidy_name(column): "" if value is None else str(value)
                for column, value in (clinical or {}).items()
            },
        )
        try:
            identity = Identity.parse(
                patient=patient, eye=eye, date=date, name=patient_name, reference=reference
            )
        except UnreadableError as error:
            return replace(request, refusal=str(error))
        return replace(request, stated={"what was entered": identity})


def name_of(source: Source | None) -> str:
    """What a record calls a source that was given no name."""
    if source is None:
        return "<nothing>"
    if isinstance(source, bytes):
        return "<bytes>"
    if isinstance(source, np.ndarray):
        return "<array>"
    return os.fspath(source)
