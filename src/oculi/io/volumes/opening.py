"""Choosing a volume's reader. Each is imported when needed, since some libraries load slowly."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np

from oculi.core.errors import UnreadableError
from oculi.extras import install_hint
from oculi.io.files import File, open_file
from oculi.io.formats import PICTURES, describe_unread, identify
from oculi.io.photograph import Source
from oculi.io.volumes.arrays import open_array
from oculi.io.volumes.cirrus import is_cirrus, open_cirrus
from oculi.io.volumes.folder import open_folder
from oculi.io.volumes.listing import list_scans
from oculi.io.volumes.pictures import open_pages
from oculi.io.volumes.stack import Stack

_READERS = {
    # Format: module and function.
    "NumPy": ("arrays", "open_npy"),
    "Heidelberg .vol": ("heidelberg_vol", "open_vol"),
    "Heidelberg .e2e": ("heidelberg_e2e", "open_e2e"),
    "Topcon": ("topcon", "open_fda"),
    "gzip": ("nifti", "open_nifti"),
    "NIfTI": ("nifti", "open_nifti"),
    "DICOM": ("dicom", "open_dicom"),
}


def open_stack(source: Source, eye: str | None, resources: ExitStack) -> Stack:
    """The stack can be decoded until `resources` closes."""
    if isinstance(source, np.ndarray):
        return open_array(source)
    files = list_scans(source)
    if files is None:
        return _open_file(resources.enter_context(open_file(source)), _name_of(source), eye)
    if len(files) == 1:
        return _open_file(resources.enter_context(files[0].open()), files[0].name, eye)
    return open_folder(files, eye)


def is_volume(source: Source) -> bool:
    """Whether this is sure to be a volume. One picture is not: it may be a B-scan or a photograph.

    >>> is_volume(np.zeros((8, 32, 32))), is_volume(np.zeros((32, 32, 3)))
    (True, False)
    """
    if isinstance(source, np.ndarray):
        return source.ndim > 3 or (source.ndim == 3 and source.shape[2] > 4)
    try:
        with open_file(source) as file:
            kind = identify(file)
            if kind == "DICOM":
                from oculi.io.dicom import holds_volume, read_tags

                return holds_volume(read_tags(file))
            if kind in _READERS or is_cirrus(file, _name_of(source)):
                return True
            return kind == "TIFF" and len(open_pages(file).numbers) > 1
    except Exception:  # whoever reads it next says what is wrong
        return False


def _name_of(source: File) -> str:
    return "" if isinstance(source, bytes) else Path(os.fspath(source)).name


def _open_file(file: BinaryIO, name: str, eye: str | None) -> Stack:
    kind = identify(file)
    if is_cirrus(file, name):
        return open_cirrus(file, name)
    if kind is None:
        raise UnreadableError(
            "The volume is not a DICOM, TIFF, NIfTI, .npy, .vol, .e2e, .fda or .img file, "
            "a B-scan or a folder of them"
        )
    if kind in _READERS:
        return _import_reader(*_READERS[kind])(file, eye)
    if kind in PICTURES:
        return open_pages(file)
    raise UnreadableError(describe_unread(kind))


def _import_reader(module: str, function: str) -> Callable[[BinaryIO, str | None], Stack]:
    try:
        return getattr(import_module(f"{__package__}.{module}"), function)
    except ModuleNotFoundError as error:
        raise UnreadableError(
            f"This format needs {error.name}. {install_hint('formats')}"
        ) from None
