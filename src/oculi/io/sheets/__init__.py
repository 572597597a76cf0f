"""Spreadsheets as rows of text, the way their author saw them."""

from oculi.io.sheets.cells import protect
from oculi.io.sheets.reading import read_sheets
from oculi.io.sheets.sheet import Sheet

__all__ = ["Sheet", "protect", "read_sheets"]
