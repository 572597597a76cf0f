"""The entry point.

The exit status is 0 if every input was read, 1 if any was not, and 2 for a wrong call.
"""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from oculi.cli import commands
from oculi.cli.streams import prepare_streams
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
    """Oculi reads eye images and helps diagnose them.

    It is research software, not a medical device.
    """


def _add_commands() -> None:
    """Each module in commands/ has a function `command`, and may name a `PARSER` class for it."""
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        name = found.name.replace("_", "-")
        app.command(name, cls=getattr(module, "PARSER", None))(module.command)


_add_commands()


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    prepare_streams()
    try:
        app(prog_name="oculi")
    except OculiError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error.filename or 'oculi'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
