"""The page, the API's reference, and the routes that only the page calls."""

from pathlib import PurePosixPath

import jinja2
from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response

from oculi import example
from oculi.core.record import DISCLAIMER
from oculi.io.discovery import NOTE_SUFFIXES, RESULTS_MARKER, is_system_name, natural_key
from oculi.pipeline.predictor import Predictor
from oculi.reports.explanation import model_note
from oculi.web.cards import csv_text, make_card
from oculi.web.forms import MOST_FILES, PredictForm, FolderForm
from oculi.web.intake import Intake


def page_routes(predictor: Predictor, intake: Intake) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("oculi.web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.globals.update(
        disclaimer=DISCLAIMER, predictor=predictor, model_note=model_note(predictor)
    )

    @routes.get("/")
    async def index() -> Response:
        settings = {"csvHeading": csv_text(predictor), "mostFiles": MOST_FILES}
        return HTMLResponse(
            templates.get_template("index.html").render(settings=settings, credit=example.CREDIT)
        )

    @routes.get("/docs")
    async def docs(request: Request) -> Response:
        return HTMLResponse(
            templates.get_template("docs.html").render(schema=request.app.openapi())
        )

    @routes.get("/page/example.jpg")
    async def example_photograph() -> Response:
        return FileResponse(example.PHOTOGRAPH)

    @routes.post("/page/card")
    async def card(request: Request) -> Response:
        return await intake.run(
            request,
            PredictForm,
            lambda form: JSONResponse(
                make_card(predictor.examine(form.request(predictor)), predictor)
            ),
        )

    @routes.post("/page/folder")
    async def folder(request: Request) -> list[int]:
        return await intake.run(request, FolderForm, lambda form: choose_pictures(form.paths))

    return routes


def choose_pictures(names: list[str]) -> list[int]:
    """The indices of the files to examine, in natural order. Within folders, pass over what `oculi predict` does."""
    paths = [PurePosixPath(name) for name in names]
    overlays = {path.parent for path in paths if path.name == RESULTS_MARKER}

    def is_wanted(path: PurePosixPath) -> bool:
        if len(path.parts) < 2:
            return True
        is_clutter = (
            any(map(is_system_name, path.parts[1:])) or path.suffix.lower() in NOTE_SUFFIXES
        )
        return not is_clutter and path.parent not in overlays

    return sorted(
        (i for i, path in enumerate(paths) if is_wanted(path)), key=lambda i: natural_key(names[i])
    )
