"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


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
