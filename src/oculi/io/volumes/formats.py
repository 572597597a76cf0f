"""Choosing a reader by a file's content. Each is imported when needed, since their libraries are slow to load."""

import os
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np

from oculi.core.errors import UnreadableError
from oculi.extras import install_hint
from oculi.io.photograph import Source, _open, is_dicom
from oculi.io.volumes.arrays import open_array
from oculi.io.volumes.folder import list_scans, open_folder
from oculi.io.volumes.pictures import open_pages
from oculi.io.volumes.stack import Stack

_READERS = {
    # Offset and mark: module and function.
    (0, b"\x93NUMPY"): ("arrays", "open_npy"),
    (0, b"HSF-OCT"): ("heidelberg", "open_vol"),
    (0, b"ep-v"): ("heidelberg", "open_vol"),  # as eyepy writes it
    (0, b"CMDb"): ("heidelberg", "open_e2e"),
    (0, b"FOCT"): ("topcon", "open_fda"),
    (0, b"\x1f\x8b"): ("nifti", "open_nifti"),
    (344, b"n+1\0"): ("nifti", "open_nifti"),
    (4, b"n+2\0"): ("nifti", "open_nifti"),
    (128, b"DICM"): ("dicom", "open_dicom"),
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
    file = resources.enter_context(_open(source))
    reader = _reader_of(file)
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
        with _open(source) as file:
            if is_dicom(file.read(132)):
                from oculi.io.volumes.dicom import count_frames

                return count_frames(file) > 1
            return _reader_of(file) is not None or len(open_pages(file).numbers) > 1
    except Exception:  # whoever reads it next says what is wrong
        return False


def _reader_of(file: BinaryIO) -> tuple[str, str] | None:
    file.seek(0)
    header = file.read(348)
    file.seek(0)
    if not header:
        raise UnreadableError("The volume's file is empty")
    return next(
        (reader for (offset, mark), reader in _READERS.items() if header.startswith(mark, offset)),
        None,
    )
