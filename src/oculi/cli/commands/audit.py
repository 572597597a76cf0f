import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.extras import needs_extra


class Format(StrEnum):
    text = "text"
    json = "json"


def command(
    data: Annotated[
        Path, typer.Argument(help="A manifest, a folder for each class, or a known download.")
    ],
    style: Annotated[
        Format, typer.Option("--format", help="How findings are printed.")
    ] = Format.text,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also write audit.json, and audit.html with pictures, here."
        ),
    ] = None,
) -> None:
    """Find what would make a score on this data a lie: repeated eyes, leaks, conflicting labels and shortcuts."""
    with needs_extra("evaluate"):
        from oculi.audit.findings import audit
        from oculi.cli.printing import printable, with_progress
        from oculi.reports.audit import to_json, to_lines, write_audit

    if out:
        out.mkdir(parents=True, exist_ok=True)  # fail before the work, not after
    found = audit(
        data, progress=lambda looks, count: with_progress(looks, "Reading", lambda: count)
    )
    print(to_json(found) if style == Format.json else "\n".join(map(printable, to_lines(found))))
    if out:
        print(f"Report: {write_audit(found, out)}", file=sys.stderr)
    raise typer.Exit(1 if found.unreadable or found.faults else 0)
