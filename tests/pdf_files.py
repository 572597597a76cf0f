"""Read PDFs back with Poppler."""

import shutil
import subprocess

import pytest


def poppler(program, pdf, *after):
    if not shutil.which(program):
        pytest.skip(f"needs {program} on PATH (poppler-utils)")
    return subprocess.run(
        [program, "-", *after], input=pdf, capture_output=True, check=True
    ).stdout.decode()


def page_text(pdf):
    """The words of a PDF, which must have one page."""
    text = poppler("pdftotext", pdf, "-", "-layout")
    assert text.count("\f") == 1
    return " ".join(text.split())


def all_text(pdf):
    """The words on every page of a PDF."""
    return " ".join(poppler("pdftotext", pdf, "-", "-layout").split())
