"""The routes that other programs call."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.pipeline.predictor import Predictor
from oculi.reports.referral import Letter, image_referral, with_print_pixels
from oculi.web.forms import PredictForm, ReferralForm
from oculi.web.intake import Intake


class Health(BaseModel):
    status: Literal["ok"]
    model: str


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "A field is missing, unknown, repeated or wrong, or a file contradicts it.",
        401: "The token is missing or wrong.",
        403: "The Host or Origin header is not this server's.",
        408: "The upload stalled.",
        413: "The upload is too large.",
        503: "The queue is full. Retry-After gives the seconds to wait.",
    }.items()
}


def api_routes(predictor: Predictor, intake: Intake) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health", operation_id="health", response_description="The model is loaded.")
    async def health() -> Health:
        """Answers at once, even when the queue is full."""
        return Health(status="ok", model=predictor.model_id)

    @routes.post(
        "/v1/predict",
        operation_id="predict",
        openapi_extra=PredictForm.openapi(),
        response_model=Record,
        response_description="The record. Its status is ok, review or ungradable.",
        responses={
            422: {"model": Record, "description": "Unreadable: the record, with the status error."}
        }
        | _REFUSALS,
    )
    async def predict(request: Request) -> Response:
        """Answers one case with the record that the command line prints."""
        record = await intake.run(
            request,
            PredictForm,
            lambda form: predictor.examine(form.request(predictor), explain=False).record,
        )
        return JSONResponse(record.to_dict(), 422 if record.status == "error" else 200)

    @routes.post(
        "/v1/referral",
        operation_id="referral",
        openapi_extra=ReferralForm.openapi(),
        response_class=Response,
        responses={
            200: {
                "description": "The PDF, whatever the status.",
                "content": {"application/pdf": {}},
            }
        }
        | _REFUSALS,
    )
    async def referral(request: Request) -> Response:
        """Answers one case with a one-page PDF."""
        pdf = await intake.run(request, ReferralForm, lambda form: _referral(form, predictor))
        return Response(pdf, media_type="application/pdf")

    return routes


def _referral(form: ReferralForm, predictor: Predictor) -> bytes:
    request = form.request(predictor)
    examination = predictor.examine(request)
    if request.refusal or examination.is_disputed:
        raise OculiError(f"No referral was made. {examination.record.reason}.")
    if form.image:
        examination = with_print_pixels(examination, form.image.content)
    return image_referral(examination, predictor, Letter(notes=form.notes))
