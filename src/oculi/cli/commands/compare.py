import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options


class Format(StrEnum):
    text = "text"
    json = "json"


def command(
    photographs: Annotated[
        list[Path],
        typer.Argument(
            metavar="EARLIER LATER...", readable=False, help="Photographs of one eye, in order."
        ),
    ],
    style: Annotated[
        Format, typer.Option("--format", help="How the answer is printed.")
    ] = Format.text,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write compare.html, with the aligned pictures."),
    ] = None,
    model: options.Model = "disc-edema",
    locator: options.Locator = None,
) -> None:
    """Align visits of one eye, and say whether its swelling has changed."""
    from oculi.cli.printing import printable
    from oculi.core.record import DISCLAIMER
    from oculi.pipeline.follow_up import NOT_VALIDATED, compare
    from oculi.pipeline.predictor import load
    from oculi.reports import explanation, follow_up

    predictor = load(model, locator=locator)
    result = compare(predictor, photographs)
    if out:
        follow_up.write_follow_up(out, result, predictor)
    if style == Format.json:
        print(json.dumps(result.to_dict()))
    else:
        lines = [follow_up.summary(result), ""]
        for name, step in zip(follow_up.step_names(result), result.steps, strict=True):
            verdict = explanation.verdict(step.record, predictor.spec.policy)
            lines += [f"{name}: {step.record.input}", f"  {verdict}. {follow_up.step_words(step)}."]
        lines += ["", result.steps[-1].record.advice, NOT_VALIDATED]
        print(*map(printable, lines), sep="\n")
    if out:
        print(f"Report: {out / follow_up.REPORT}", file=sys.stderr)
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(1 if any(step.record.status == "error" for step in result.steps) else 0)
