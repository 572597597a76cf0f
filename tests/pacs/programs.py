"""Other people's DICOM programs, as independent judges."""

import shutil
import subprocess

import pytest


def find_program(name, package):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    return path or pytest.skip(f"needs {name}, from Debian's package {package}")


def dciodvfy_errors(path):
    command = [find_program("dciodvfy", "dicom3tools"), path]
    lines = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace"
    ).stderr.splitlines()
    assert {"EncapsulatedPDF", "SCImage", "ComprehensiveSR"} & set(lines), lines
    return [line for line in lines if "Error" in line]


def pdf_text(result):
    document = result.EncapsulatedDocument[: result.EncapsulatedDocumentLength]
    text = subprocess.check_output(
        [find_program("pdftotext", "poppler-utils"), "-", "-"], input=document
    )
    return " ".join(text.decode().split())
