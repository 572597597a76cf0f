"""The fields that each route of the API takes, and the pipeline's request that they stand for."""

from dataclasses import astuple, replace
from typing import Annotated, Any, Self

from pydantic import Field, Json, StrictBool, WithJsonSchema, field_validator, model_validator

from oculi.core.disc import Disc
from oculi.core.errors import OculiError, UnreadableError
from oculi.core.identity import SIDES
from oculi.datasets.names import NamePattern
from oculi.pipeline.predictor import Predictor
from oculi.pipeline.request import Request
from oculi.reports.referral import MOST_LETTERS
from oculi.web.multipart import File, Files, Form, Text
from oculi.web.volumes import join_uploads

MOST_CASES = 32
"""In one request. The pixels of all of them are in memory at once."""

LongText = Annotated[str, Field(max_length=MOST_LETTERS)]
History = dict[Text, Text | StrictBool | int | float | None]


def takes_box(predictor: Predictor) -> bool:
    return predictor.spec.preprocessing.view == "disc" and not predictor.takes_volume


class CaseForm(Form):
    """One photograph, one volume or a pair, and what the sender says of it."""

    image: File = Field(None, description="The photograph, in any format that Oculi reads.")
    volume: Files = Field(
        [], description="The OCT volume, for a model that takes one. Repeat it for each B-scan."
    )
    name: str = Field(
        "", max_length=4096, description="The record's input. Default: the file's name."
    )
    patient: Text = Field("", description="The patient's id.")
    eye: Text = Field("", description="OD, OS, right or left.")
    date: Text = Field("", description="The day of the photograph, year first: 2027-01-31.")
    names: Text = Field(
        "", description="A pattern by which the file's name states those, such as {patient}_{eye}."
    )
    disc: Annotated[Json[Disc] | None, WithJsonSchema({"type": "string"})] = Field(
        None, description="A box to use instead of the locator's, as JSON like the record's disc."
    )
    clinical: Annotated[Json[History] | None, WithJsonSchema({"type": "string"})] = Field(
        None, description='For a model that reads a history, JSON such as {"age": 54, "sex": null}.'
    )
    frame: int = Field(0, ge=0, description="The frame or page that the box is on, from 0.")

    @field_validator("disc")
    @classmethod
    def _is_a_box(cls, disc: Disc | None) -> Disc | None:
        if disc is None:
            return None
        is_finite = all(abs(value) < 1e6 for value in astuple(disc))
        if not is_finite or min(disc.width, disc.height) <= 0:
            raise ValueError("a box is in pixels of the picture, with a width and height above 0")
        return disc

    @model_validator(mode="after")
    def _has_a_file(self) -> Self:
        if self.image is None and not self.volume:
            raise ValueError("send a photograph in the multipart field image")
        return self

    def request(
        self, predictor: Predictor, *, patient_name: str = "", reference: str = ""
    ) -> Request:
        """What the pipeline is asked. It settles the identity, with the files' own."""
        if self.disc and not takes_box(predictor):
            raise OculiError("This model reads the whole picture, so it takes no disc.")
        predictor.check_clinical(self.clinical or ())
        volume = join_uploads(self.volume) if self.volume else None
        first = self.image or volume
        assert first
        request = Request.typed(
            self.image.content if self.image else None,
            volume=volume.content if volume else None,
            disc=self.disc,
            name=self.name or first.name,
            patient=self.patient,
            eye=self.eye,
            date=self.date,
            patient_name=patient_name,
            reference=reference,
            clinical=self.clinical,
        )
        request = replace(request, frame=self.frame, volume_name=volume.name if volume else None)
        return self._read_name(request, first.name) if self.names else request

    def _read_name(self, request: Request, path: str) -> Request:
        pattern = NamePattern(self.names)
        try:
            stated = pattern.identify(path)
        except UnreadableError as error:
            return replace(request, refusal=str(error))
        return replace(request, stated={**request.stated, "the file's name": stated})


class ReferredCaseForm(CaseForm):
    oct: Files = Field(
        [], description="An OCT volume to show and not grade. Repeat it for each B-scan."
    )
    scan: int | None = Field(
        None, description="The number of its B-scan to print. Default: the middle one."
    )


class PatientsForm(Form):
    """Several cases, each under its own prefix. `right.` and `left.` also state the eye."""

    cases: dict[str, CaseForm] = Field(min_length=1, max_length=MOST_CASES)

    @classmethod
    def arrange(cls, plain: dict[str, Any], prefixed: dict[str, dict[str, Any]]) -> dict[str, Any]:
        shared = _take(plain, ["patient", "date", "names"])
        return plain | {"cases": _cases(prefixed, shared)}

    @classmethod
    def describe_fields(cls) -> dict[str, Any]:
        fields = CaseForm.describe_fields()
        return _eye_fields() | {name: fields[name] for name in ("patient", "date", "names")}


class ReferralForm(Form):
    """One case in plain fields, or a visit's cases under prefixes, as in PatientsForm."""

    cases: dict[str, ReferredCaseForm] = Field(min_length=1, max_length=MOST_CASES)
    patient: Text = Field("", description="The patient's name.")
    patient_id: Text = Field("", description="The patient's id, date of birth or both.")
    referrer: Text = Field("", description="Who refers the patient.")
    history: LongText = Field("", description="The history and symptoms.")
    notes: LongText = Field("", description="Anything else for the reader.")

    @property
    def is_of_visit(self) -> bool:
        return "" not in self.cases

    @classmethod
    def arrange(cls, plain: dict[str, Any], prefixed: dict[str, dict[str, Any]]) -> dict[str, Any]:
        letter = _take(plain, list(cls.model_fields))
        if not prefixed:
            return letter | {"cases": {"": plain}}
        shared = _take(plain, ["date", "names"])
        if misplaced := next((name for name in plain if name in ReferredCaseForm.model_fields), ""):
            raise OculiError(f"With several cases, give {misplaced} a prefix: right.{misplaced}.")
        return letter | plain | {"cases": _cases(prefixed, shared)}

    @classmethod
    def describe_fields(cls) -> dict[str, Any]:
        own = super().describe_fields()
        del own["cases"]
        return _eye_fields() | ReferredCaseForm.describe_fields() | own


def _take(fields: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Move those of `names` that were sent out of `fields`."""
    return {name: fields.pop(name) for name in names if name in fields}


def _cases(prefixed: dict[str, dict[str, Any]], shared: dict[str, Any]) -> dict[str, Any]:
    """Each prefix's fields, with those that were sent once for all."""
    if not prefixed:
        raise OculiError("Send the photographs in fields such as right.image and left.image.")
    cases = {}
    for prefix, own in prefixed.items():
        implied = shared | ({"eye": prefix} if prefix in SIDES.values() else {})
        if twice := sorted(implied.keys() & own.keys()):
            raise OculiError(f"The {twice[0]} of {prefix}.image was given twice. Give it once.")
        cases[prefix] = implied | own
    return cases


def _eye_fields() -> dict[str, Any]:
    note = "Any field of one case may have this prefix, or another of your choice."
    return {
        f"{side}.image": {
            "type": "string",
            "format": "binary",
            "description": f"The {side} eye's photograph. {note}",
        }
        for side in SIDES.values()
    }
