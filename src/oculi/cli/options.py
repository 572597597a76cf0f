"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer

from oculi.core.errors import OculiError


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


Style = Annotated[Format, typer.Option("--format", help="How answers are printed.")]
Model = Annotated[
    str, typer.Option(metavar="NAME_OR_DIR", help="A bundled model's name, or a model folder.")
]
Locator = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_DIR", help="The model that finds the disc. Default: the one trained with."
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        help="Answers less confident than this go to review. Default: the model's, usually 0.95.",
    ),
]
Names = Annotated[
    str | None,
    typer.Option(
        metavar="PATTERN",
        help="Take identity from files' names, as in {patient}_{eye} or {patient}/{date}_{eye}*.",
    ),
]
Pdf = Annotated[
    bool, typer.Option("--pdf", help="Also write a referral for each patient in DIR/referrals.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=HEADING",
        help="Read a manifest's own heading as image, label, patient, eye and so on, "
        "or as ignore. May be repeated.",
    ),
]
Renames = Annotated[
    list[str] | None,
    typer.Option(
        "--rename",
        metavar="LABEL=CLASS",
        help="Count a label as one of the model's classes. LABEL= leaves it out.",
    ),
]


def parse_renames(texts: list[str] | None) -> dict[str, str]:
    """The values of --rename, by label.

    >>> parse_renames(["flat=no_swelling", "unsure="])
    {'flat': 'no_swelling', 'unsure': ''}
    """
    renames = {}
    for text in texts or []:
        label, equals, name = text.rpartition("=")
        if not equals:
            raise OculiError(f'--rename "{text}" must be LABEL=CLASS.')
        renames[label] = name
    return renames


def parse_columns(texts: list[str] | None) -> dict[str, list[str]]:
    """The values of --column, as `load_cases` takes them.

    >>> parse_columns(["image=File name", "ignore=a", "ignore=b"])
    {'image': ['File name'], 'ignore': ['a', 'b']}
    """
    columns: dict[str, list[str]] = {}
    for text in texts or []:
        name, _, heading = text.partition("=")
        if not heading.strip():
            raise OculiError(f'--column {text}: write NAME=HEADING, as in image="File name".')
        columns.setdefault(name.strip(), []).append(heading)
    return columns
