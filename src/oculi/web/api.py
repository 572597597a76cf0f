"""The routes that other programs call."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.pipeline.predictor import Predictor
from oculi.web.forms import CaseForm, PatientsForm, ReferralForm
from oculi.web.intake import Intake
from oculi.web.referral import make_referral


class Health(BaseModel):
    status: Literal["ok"]
    model: str


class Eye(BaseModel):
    triage: Triage
    label: str | None
    inputs: list[str]


class Patient(BaseModel):
    """One answer for a patient on one date."""

    patient: str | None
    date: str | None
    triage: Triage
    advice: str
    eyes: dict[Literal["OD", "OS", "unknown"], Eye]


class Patients(BaseModel):
    patients: list[Patient]
    records: list[Record]


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "A field is missing, unknown, repeated or wrong.",
        401: "The token is missing or wrong.",
        403: "The Host or Origin header is not this server's.",
        408: "The upload stalled, or was too slow.",
        413: "The upload is too large.",
        503: "The server is stopping, or its queue is full. Retry-After then gives a wait.",
    }.items()
}
_ERROR_RECORD = "The record, with the status error: a file is unreadable or contradicts a field."
_CONTRADICTION = "A field is wrong, or the patient, eye or date contradicts a file."


def api_routes(predictor: Predictor, intake: Intake) -> APIRouter:
    """`/health` and the routes under `/v1`. Their docstrings appear in the API's reference."""
    routes = APIRouter()

    def grade(form: CaseForm) -> Record:
        return predictor.examine(form.request(predictor), explain=False).record

    @routes.get("/health", operation_id="health", response_description="The model is loaded.")
    async def health() -> Health:
        """Answers at once, even when the queue is full."""
        return Health(status="ok", model=predictor.model_id)

    @routes.post(
        "/v1/predict",
        operation_id="predict",
        openapi_extra=CaseForm.openapi(),
        response_model=Record,
        response_description="The record. Its status is ok, review or ungradable.",
        responses=_REFUSALS | {422: {"model": Record, "description": _ERROR_RECORD}},
    )
    async def predict(request: Request) -> Response:
        """Answers one case with the record that the command line prints."""
        record = await intake.run(request, CaseForm, grade)
        return JSONResponse(record.to_dict(), 422 if record.status == "error" else 200)

    @routes.post(
        "/v1/patients",
        operation_id="patients",
        openapi_extra=PatientsForm.openapi(),
        response_model=Patients,
        response_description="The patients, most urgent first, and the records in the order sent.",
        responses=_REFUSALS,
    )
    async def patients(request: Request) -> Response:
        """Answers several cases with one answer for each patient and date."""
        records = await intake.run(
            request, PatientsForm, lambda form: [grade(case) for case in form.cases.values()]
        )
        return JSONResponse(
            {
                "patients": [answer.to_dict() for answer in predictor.by_patient(records)],
                "records": [record.to_dict() for record in records],
            }
        )

    @routes.post(
        "/v1/referral",
        operation_id="referral",
        openapi_extra=ReferralForm.openapi(),
        response_class=Response,
        responses=_REFUSALS
        | {
            200: {"description": "The PDF.", "content": {"application/pdf": {}}},
            400: {"model": Refusal, "description": _CONTRADICTION},
        },
    )
    async def referral(request: Request) -> Response:
        """Answers one case, or both eyes of one patient, with a PDF."""
        pdf = await intake.run(request, ReferralForm, lambda form: make_referral(form, predictor))
        return Response(pdf, media_type="application/pdf")

    return routes
