"""The page, the API's reference, and the routes that only the page calls."""

import csv
from typing import Any

import jinja2
from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from pydantic import Json

from oculi import example
from oculi.core.record import DISCLAIMER, Record
from oculi.core.triage import Triage
from oculi.datasets.names import NamePattern
from oculi.io.formats import HEADER_BYTES
from oculi.pipeline.follow_up import compare
from oculi.pipeline.predictor import Predictor
from oculi.reports.explanation import model_note
from oculi.reports.follow_up import render_follow_up
from oculi.reports.pages import render_page
from oculi.reports.wording import EYE_WORDS, TONES
from oculi.web.cards import csv_text, make_card, make_visit
from oculi.web.folders import MOST_FILES, ArchiveForm, FolderForm, sort_out, unpack_archive
from oculi.web.forms import PatientsForm, ReferredCaseForm, takes_box
from oculi.web.intake import Intake
from oculi.web.multipart import Form, Text


class VisitForm(Form):
    records: Json[list[Record]]


class PatternForm(Form):
    names: Text = ""

    def check(self) -> bool:
        """Raise OculiError unless the pattern is usable or absent."""
        return not self.names or bool(NamePattern(self.names))


def page_routes(predictor: Predictor, intake: Intake) -> APIRouter:
    """`/`, `/docs` and the routes under `/page`, which may change between releases."""
    routes = APIRouter(include_in_schema=False)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("oculi.web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.globals.update(
        disclaimer=DISCLAIMER, predictor=predictor, model_note=model_note(predictor)
    )

    @routes.get("/")
    async def index() -> Response:
        page = templates.get_template("index.html").render(
            settings=_settings(predictor), eye_words=EYE_WORDS, credit=example.CREDIT
        )
        return HTMLResponse(page)

    @routes.get("/docs")
    async def docs(request: Request) -> Response:
        page = templates.get_template("docs.html").render(schema=request.app.openapi())
        return HTMLResponse(page)

    @routes.get("/page/tones.css")
    async def tones() -> Response:
        sheet = templates.get_template("tones.css").render(tones=TONES)
        return Response(sheet, media_type="text/css")

    @routes.get("/page/follow-up.css")
    async def follow_up_style() -> Response:
        return Response("".join(render_page("follow_up.css")), media_type="text/css")

    @routes.get("/page/example.jpg")
    async def example_photograph() -> Response:
        return FileResponse(example.PHOTOGRAPH)

    @routes.post("/page/card")
    async def card(request: Request) -> Response:
        return await intake.run(
            request, ReferredCaseForm, lambda form: JSONResponse(make_card(form, predictor))
        )

    @routes.post("/page/visit")
    async def visit(request: Request) -> dict[str, Any]:
        policy = predictor.spec.policy
        return await intake.run(request, VisitForm, lambda form: make_visit(form.records, policy))

    @routes.post("/page/follow-up")
    async def follow_up(request: Request) -> Response:
        def draw(form: PatientsForm) -> Response:
            result = compare(predictor, [case.request(predictor) for case in form.cases.values()])
            return HTMLResponse("".join(render_follow_up("follow_up_view.html", result, predictor)))

        return await intake.run(request, PatientsForm, draw)

    @routes.post("/page/pattern")
    async def pattern(request: Request) -> bool:
        return await intake.run(request, PatternForm, PatternForm.check)

    @routes.post("/page/folder")
    async def folder(request: Request) -> dict[str, list[int]]:
        return await intake.run(request, FolderForm, lambda form: sort_out(form.files))

    @routes.post("/page/archive")
    async def archive(request: Request) -> Response:
        most = 2 * intake.limits.upload
        return await intake.run(request, ArchiveForm, lambda form: unpack_archive(form, most))

    return routes


def _settings(predictor: Predictor) -> dict[str, Any]:
    """All that the page needs to show and export a file that the server never answered."""
    heading = csv_text(predictor)
    retake = Triage.RETAKE
    advice = predictor.spec.policy.advise(retake)
    return {
        "mostFiles": MOST_FILES,
        "headerSize": HEADER_BYTES,
        "takesBox": takes_box(predictor),
        "takesHistory": bool(predictor.spec.preprocessing.clinical),
        "takesVolume": predictor.takes_volume,
        "triageWords": {triage: tone.word for triage, tone in TONES.items()},
        "csvHeading": heading,
        "csvColumns": next(csv.reader([heading])),
        "unansweredCells": {"status": "error", "triage": retake, "advice": advice},
        "unanswered": {
            "triage": retake,
            "urgency": [retake.rank(), retake.rank(), -1, 0],  # ahead of those that were read
            "headline": "Not analysed",
            "advice": "Nothing has been ruled out.",
        },
    }
