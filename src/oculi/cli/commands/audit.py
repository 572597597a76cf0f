"""`oculi audit`"""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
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
    column: options.Columns = None,
) -> None:
    """Find what would mislead a score: repeated eyes, leaks, conflicting labels and shortcuts."""
    with needs_extra("evaluate"):
        from oculi.audit.findings import audit
        from oculi.cli.printing import printable, with_progress
        from oculi.reports.audit import JSON_FILE, PAGE_FILE, to_json, to_lines, write_audit
        from oculi.runs.output_folder import OutputFolder

    columns = options.parse_columns(column)
    files = [PAGE_FILE, JSON_FILE]
    with OutputFolder(out, "audit", names=files) if out else nullcontext() as folder:
        found = audit(
            data,
            columns=columns,
            progress=lambda items, count: with_progress(items, "Reading", lambda: count),
        )
        if folder:
            print(f"Report: {write_audit(found, folder)}", file=sys.stderr)
    print(to_json(found) if style == Format.json else "\n".join(map(printable, to_lines(found))))
    raise typer.Exit(1 if found.unreadable or found.faults else 0)
