"""A table of results, which a page, a CSV file and a LaTeX file all show alike."""

import csv
import io
import math
from dataclasses import dataclass, replace

from oculi.evaluation.bootstrap import Estimate
from oculi.io.sheets import protect
from oculi.reports.evaluation_wording import interval, number

MOST_COLUMNS = 6
"""Besides the first. More would not fit across a printed page."""

_LATEX_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # these would be read as options of a row's end
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
    }
)


@dataclass(frozen=True)
class Measure:
    """An estimate in a table, with what is needed to word it."""

    estimate: Estimate
    metric: str
    is_difference: bool = False

    @property
    def value(self) -> str:
        return number(self.estimate.value, self.metric, is_difference=self.is_difference)

    @property
    def interval(self) -> str:
        return interval(self.estimate, self.metric, is_difference=self.is_difference)

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".strip()


Cell = Measure | str | int


@dataclass(frozen=True)
class ResultTable:
    """The first column names each row.

    >>> recall = Measure(Estimate(0.9, 0.7, 0.97), "recall")
    >>> table = ResultTable("By site", ["Site", "Recall"], [["North", recall]])
    >>> table.to_csv().splitlines()
    ['Site,Recall,Recall: low,Recall: high', 'North,0.9,0.7,0.97']
    """

    title: str
    headings: list[str]
    rows: list[list[Cell]]

    def parts(self) -> list["ResultTable"]:
        """Tables that are narrow enough to print. Each repeats the first column."""
        columns = len(self.headings) - 1
        width = math.ceil(columns / math.ceil(columns / MOST_COLUMNS))
        return [
            replace(
                self,
                headings=[self.headings[0], *self.headings[start : start + width]],
                rows=[[row[0], *row[start : start + width]] for row in self.rows],
            )
            for start in range(1, columns + 1, width)
        ]

    def to_csv(self) -> str:
        """Plain numbers, with a column for each part of an estimate."""
        columns = []
        for position, heading in enumerate(self.headings):
            columns += _csv_columns(heading, [row[position] for row in self.rows])
        text = io.StringIO(newline="")
        csv.writer(text).writerows(zip(*columns, strict=True))
        return text.getvalue()

    def to_latex(self) -> str:
        """For `\\input`, in a document that loads the packages booktabs and tabularx."""
        lines = [
            r"% Needs \usepackage{booktabs,tabularx}",
            r"\begin{table}[htbp]",
            r"\footnotesize",
            rf"\caption{{{_escape(self.title)}}}",
        ]
        for part in self.parts():
            columns = r">{\raggedright\arraybackslash}X" * len(part.headings)
            lines += [
                rf"\begin{{tabularx}}{{\linewidth}}{{{columns}}}",
                r"\toprule",
                _latex_row(list(part.headings)),
                r"\midrule",
                *map(_latex_row, part.rows),
                r"\bottomrule",
                r"\end{tabularx}\par\medskip",
            ]
        return "\n".join([*lines, r"\end{table}", ""])


def _csv_columns(heading: str, cells: list[Cell]) -> list[list[object]]:
    """One column of a table as CSV columns, each with its heading first."""
    estimates = [cell.estimate if isinstance(cell, Measure) else Estimate(None) for cell in cells]
    values = [cell.estimate.value if isinstance(cell, Measure) else cell for cell in cells]
    columns: dict[str, list] = {heading: values}
    if any(isinstance(cell, Measure) for cell in cells):
        columns[f"{heading}: low"] = [estimate.low for estimate in estimates]
        columns[f"{heading}: high"] = [estimate.high for estimate in estimates]
    if any(estimate.out_of is not None for estimate in estimates):
        columns[f"{heading}: count"] = [estimate.count for estimate in estimates]
        columns[f"{heading}: out of"] = [estimate.out_of for estimate in estimates]
    return [list(map(_csv_value, [name, *column])) for name, column in columns.items()]


def _csv_value(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    return protect(value) if isinstance(value, str) else value


def _latex_row(cells: list[Cell]) -> str:
    return " & ".join(_escape(str(cell)) for cell in cells) + r" \\"


def _escape(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)
