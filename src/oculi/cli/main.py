"""The entry point. Exit status: 0 if every input was read, 1 if any was not, 2 for a wrong call."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from oculi.cli import commands
from oculi.core.errors import OculiError

# Typer's own tracebacks can print local variables, which may hold patient data.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"oculi {version('oculi')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Oculi reads eye images and helps diagnose them. It is research software, not a medical device."""


for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name.replace("_", "-"))(
        importlib.import_module(f"{commands.__name__}.{_module.name}").command
    )


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        app(prog_name="oculi")
    except OculiError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error.filename or 'oculi'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
