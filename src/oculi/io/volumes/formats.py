"""Choosing a reader by a file's content. Each is imported when needed, since their libraries are slow to load."""

import os
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import numpy as np

from oculi.core.errors import UnreadableError
from oculi.extras import install_hint
from oculi.io.files import open_file
from oculi.io.formats import identify
from oculi.io.photograph import Source
from oculi.io.volumes.arrays import open_array
from oculi.io.volumes.folder import list_scans, open_folder
from oculi.io.volumes.pictures import open_pages
from oculi.io.volumes.stack import Stack

_READERS = {
    # Format: module and function.
    "NumPy": ("arrays", "open_npy"),
    "Heidelberg .vol": ("heidelberg", "open_vol"),
    "Heidelberg .e2e": ("heidelberg", "open_e2e"),
    "Topcon": ("topcon", "open_fda"),
    "gzip": ("nifti", "open_nifti"),
    "NIfTI": ("nifti", "open_nifti"),
    "DICOM": ("dicom", "open_dicom"),
}


def open_stack(source: Source, eye: str | None, resources: ExitStack) -> Stack:
    """The stack can be decoded until `resources` closes."""
    if isinstance(source, np.ndarray):
        return open_array(source)
    if not isinstance(source, bytes) and os.path.isdir(source):  # noqa: PTH112 (False where Path would raise)
        files = list_scans(Path(source))
        if len(files) > 1:
            return open_folder(files, eye)
        source = files[0]
    file = resources.enter_context(open_file(source))
    reader = _READERS.get(identify(file) or "")
    if reader is None:
        return open_pages(file)
    try:
        module = import_module(f"{__package__}.{reader[0]}")
    except ModuleNotFoundError as error:
        raise UnreadableError(
            f"This format needs {error.name}. {install_hint('formats')}"
        ) from None
    return getattr(module, reader[1])(file, eye, resources)


def is_volume(source: Source) -> bool:
    """Whether this is sure to be a volume. One picture is not: it could be a B-scan or a photograph."""
    if isinstance(source, np.ndarray):
        return source.ndim > 3 or (source.ndim == 3 and source.shape[2] > 4)
    try:
        with open_file(source) as file:
            kind = identify(file)
            if kind == "DICOM":
                from oculi.io.dicom import holds_volume, read_tags

                return holds_volume(read_tags(file))
            return kind in _READERS or len(open_pages(file).numbers) > 1
    except Exception:  # whoever reads it next says what is wrong
        return False
