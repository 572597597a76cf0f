"""Records to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from oculi.core.record import Record
from oculi.reports.table import CsvWriter
from oculi.reports.wording import percent

Item = TypeVar("Item")

_STYLES = {"ok": "", "review": "yellow", "ungradable": "magenta", "error": "red"}


class _CurrentStdout:
    """A progress bar replaces sys.stdout to keep rows off its own line, so look it up at each use."""

    def __getattr__(self, name: str) -> Any:
        if name == "rich_proxied_file":  # through which rich would write past the bar
            raise AttributeError(name)
        return getattr(sys.stdout, name)


_STDOUT: Any = _CurrentStdout()


def record_printer(style: str, classes: list[str]) -> Callable[[Record], None]:
    if style == "jsonl":
        return lambda record: print(json.dumps(record.to_dict()), flush=True)
    if style == "csv":
        return CsvWriter(sys.stdout, classes).write
    return _table_printer(classes)


def _table_printer(classes: list[str]) -> Callable[[Record], None]:
    """Rows appear as they come. The input is last and never cut short, since it identifies the patient."""
    from rich.console import Console

    console = Console(file=_STDOUT, markup=False, highlight=False, emoji=False, soft_wrap=True)
    width = max(len(name) for name in [*classes, "Label"])
    console.print(f"{'Status':<10}  {'Label':<{width}}  Confidence  Input", style="bold")

    def show(record: Record) -> None:
        confidence = percent(record.confidence) if record.confidence else "-"
        row = (
            f"{record.status:<10}  {record.label or '-':<{width}}  {confidence:>10}  {record.input}"
        )
        console.print(printable(row), style=_STYLES[record.status])
        if record.reason:
            console.print(" " * 12 + printable(record.reason), style="dim")

    return show


def printable(text: str) -> str:
    """Keep control characters in a file name from acting on the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def with_progress(
    items: Iterable[Item], description: str, count: Callable[[], int]
) -> Iterator[Item]:
    """Show a bar with the time left, if standard error is a terminal. Only then is `count` called."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=count(), description=description)
