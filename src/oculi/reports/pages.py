"""Self-contained HTML pages from the templates beside this file."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from oculi.core.record import DISCLAIMER
from oculi.reports import wording


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def write_page(path: Path, template: str, **values: Any) -> None:
    """Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oculi.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        percent=wording.percent, label_words=wording.label_words, data_url=data_url
    )
    page = environment.get_template(template).stream(
        disclaimer=DISCLAIMER, wording=wording, **values
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(page)
