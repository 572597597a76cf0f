"""Self-contained HTML pages from the templates beside this file."""

import base64
from collections.abc import Iterator
from typing import Any

import jinja2

from oculi.core.record import DISCLAIMER
from oculi.models.policy import Policy
from oculi.reports import wording


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def render_page(template: str, *, policy: Policy | None = None, **values: Any) -> Iterator[str]:
    """A page in pieces, for `OutputFolder.write`. Every value is escaped.

        folder.write("audit.html", render_page("audit.html", audit=audit))

    `policy` words the classes that pass through the filter `label_words`.
    """
    policy = policy or Policy()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oculi.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        percent=wording.percent, label_words=policy.label_words, data_url=data_url
    )
    return environment.get_template(template).generate(
        disclaimer=DISCLAIMER, wording=wording, policy=policy, **values
    )
