"""The fields that each route takes. They check a request and describe it in the OpenAPI schema."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    Json,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from oculi.core.disc import Disc
from oculi.core.errors import OculiError
from oculi.pipeline.predictor import Predictor
from oculi.pipeline.request import Request

MOST_FILES = 2000
"""What one page holds. The browser keeps the pictures of each."""


def takes_box(predictor: Predictor) -> bool:
    return predictor.spec.preprocessing.view == "disc" and not predictor.takes_volume


class Upload(BaseModel):
    name: str
    content: bytes = Field(repr=False)


File = Annotated[Upload | None, WithJsonSchema({"type": "string", "format": "binary"})]
Text = Annotated[str, Field(max_length=600)]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        content = {"multipart/form-data": {"schema": cls.model_json_schema()}}
        return {"requestBody": {"required": True, "content": content}}


class CaseForm(Form):
    image: File = Field(None, description="The photograph: JPEG, PNG, TIFF, BMP or DICOM.")
    volume: File = Field(None, description="The OCT volume, for a model that takes one.")
    name: str = Field(
        "", max_length=4096, description="The record's input. Default: the file's name."
    )
    eye: Text = Field("", description="OD, OS, right or left.")
    date: Text = Field("", description="The day of the photograph, year first: 2027-01-31.")
    disc: Annotated[Json[Disc] | None, WithJsonSchema({"type": "string"})] = Field(
        None,
        description="A box to use instead of the locator's, as JSON in the form of the record's disc.",
    )

    @field_validator("image", "volume", mode="before")
    @classmethod
    def _is_a_file(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError("send a file with its name, not text (in curl, -F field=@path)")
        if value.content.startswith(b"CMDb"):  # its reader would copy it to a temporary file
            raise ValueError(
                "the server keeps uploads off the disk, so it cannot read .e2e files. Use oculi predict"
            )
        return value

    @field_validator("disc")
    @classmethod
    def _is_a_box(cls, disc: Disc | None) -> Disc | None:
        if disc and not (
            all(abs(value) < 1e6 for value in vars(disc).values())
            and min(disc.width, disc.height) > 0
        ):
            raise ValueError("a box is in pixels of the picture, with a width and height above 0")
        return disc

    @model_validator(mode="after")
    def _has_a_file(self) -> Self:
        upload = self.image or self.volume
        if upload is None:
            raise ValueError("send a photograph in the multipart field image")
        self.name = self.name or upload.name
        return self

    def person(self) -> dict[str, str]:
        """What the form says of the patient, as arguments of `Request.typed`."""
        return {}

    def request(self, predictor: Predictor) -> Request:
        if self.disc and not takes_box(predictor):
            raise OculiError("This model reads the whole picture, so it takes no disc.")
        image, volume = (upload.content if upload else None for upload in (self.image, self.volume))
        request = Request.typed(
            image,
            volume=volume,
            disc=self.disc,
            name=self.name,
            eye=self.eye,
            date=self.date,
            **self.person(),
        )
        return replace(request, volume_name=self.volume.name if self.volume else None)


class PredictForm(CaseForm):
    patient: Text = Field("", description="The patient's id.")

    def person(self) -> dict[str, str]:
        return {"patient": self.patient}


class ReferralForm(CaseForm):
    patient: Text = Field("", description="The patient's name.")
    patient_id: Text = Field("", description="The patient's id or date of birth.")
    notes: Text = Field("", description="Anything else for the reader, up to 600 characters.")

    def person(self) -> dict[str, str]:
        return {"patient_name": self.patient, "reference": self.patient_id}


class FolderForm(Form):
    paths: Json[list[str]]
