"""Answers to standard output, and progress to standard error."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import typer

from oculi.cli.options import Format
from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.models.spec import ModelSpec
from oculi.pipeline.patients import PatientAnswer
from oculi.reports.explanation import other_eyes
from oculi.reports.table import CsvWriter, PatientCsvWriter
from oculi.reports.wording import EYE_WORDS, TONES, percent

Item = TypeVar("Item")

_INDENT = " " * 9


def print_records(records: Iterable[Record], style: Format, spec: ModelSpec) -> None:
    """Print each record as it comes."""
    if style == Format.jsonl:
        for record in records:
            print(json.dumps(record.to_dict()))
    elif style == Format.csv:
        table = CsvWriter(sys.stdout, spec.classes)
        for record in records:
            table.write(record)
    else:
        _print_record_table(records, spec)


def print_patients(answers: Iterable[PatientAnswer], style: Format) -> None:
    """Print one answer for each patient and date."""
    if style == Format.jsonl:
        for answer in answers:
            print(json.dumps(answer.to_dict()))
    elif style == Format.csv:
        table = PatientCsvWriter(sys.stdout)
        for answer in answers:
            table.write(answer)
    else:
        _print_patient_table(answers)


def _print_patient_table(answers: Iterable[PatientAnswer]) -> None:
    show = _line_printer()
    columns = "{:<7}  {:<10}  {}"
    show(columns.format("Triage", "Date", "Patient"), bold=True)
    for answer in answers:
        cells = (answer.triage, answer.date or "-", answer.patient or "Not stated")
        show(columns.format(*cells), triage=answer.triage)
        for eye in answer.eyes.values():
            deciding = eye.records[0]
            finding = f"{eye.triage}, {eye.label or deciding.status}"
            show(f"{_INDENT}{EYE_WORDS[deciding.eye]}: {finding} ({', '.join(eye.inputs)})")
        show(_INDENT + answer.advice, dim=True)


def _print_record_table(records: Iterable[Record], spec: ModelSpec) -> None:
    """The input is last and never cut short. Each triage's advice is given once, at the end."""
    show = _line_printer()
    width = max(len(name) for name in [*spec.classes, "Label"])
    columns = f"{{:<7}}  {{:<10}}  {{:<{width}}}  {{:>10}}  {{}}"
    advice: dict[Triage, str] = {}
    for record in records:
        if not advice:
            show(columns.format("Triage", "Status", "Label", "Confidence", "Input"), bold=True)
        advice[record.triage] = record.advice
        confidence = percent(record.confidence) if record.confidence else "-"
        cells = (record.triage, record.status, record.label or "-", confidence, record.input)
        show(columns.format(*cells), triage=record.triage)
        for note in filter(None, (_about(record), record.reason, other_eyes(record, spec.policy))):
            show(_INDENT + note, dim=True)
        if record.triage == Triage.URGENT:  # it cannot wait for the end of a long run
            show(_INDENT + record.advice)
    show("")
    for triage in sorted(advice, key=Triage.rank):
        show(f"{triage:<7}  {advice[triage]}", triage=triage)


def _about(record: Record) -> str:
    """Whatever is stated of the patient, eye, date and volume."""
    parts = [
        record.patient and f"Patient {record.patient}",
        record.eye and EYE_WORDS[record.eye],
        record.date,
        record.volume != record.input and record.volume and f"Volume {record.volume}",
    ]
    return " · ".join(part for part in parts if part)


def _line_printer() -> Callable[..., None]:
    """Colour is decided now: a progress bar replaces sys.stdout, to keep rows off its own line."""
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def show(
        line: str, *, triage: Triage | None = None, bold: bool = False, dim: bool = False
    ) -> None:
        colour = TONES[triage].terminal if triage else None
        is_bold = bold or triage == Triage.URGENT
        styled = typer.style(printable(line), fg=colour, bold=is_bold or None, dim=dim or None)
        typer.echo(styled, file=sys.stdout, color=has_colour)

    return show


def printable(text: str) -> str:
    """Keep control characters in a file name from acting on the terminal.

    >>> print(printable("a\\x1b[2J.jpg"))
    a\\x1b[2J.jpg
    """
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def with_progress(
    items: Iterable[Item], description: str, count: Callable[[], int]
) -> Iterator[Item]:
    """Show a bar with the time left if standard error is a terminal, and only then call `count`."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=count(), description=description)
