"""Uploaded OCT volumes: a folder's files as one, and B-scans that are shown and not graded."""

import io
import posixpath
import zipfile
from dataclasses import replace

from oculi.core.errors import OculiError
from oculi.core.identity import Identity, settle
from oculi.io.volumes import Volume, read_volume
from oculi.web.multipart import Upload

SHOWN_SIZE = (400, 800)
"""Depth and width. OCT devices stretch a B-scan to their window likewise."""
MOST_SHOWN = 1024


def join_uploads(uploads: list[Upload]) -> Upload:
    """One file as it is, or a folder's files as a ZIP in memory, which reads like that folder.

    A Cirrus cube is packed too, since only its name states its eye.
    """
    first = uploads[0]
    if len(uploads) == 1 and not first.name.lower().endswith(".img"):
        return first
    if len({upload.name for upload in uploads}) < len(uploads):
        raise OculiError("Two B-scans have the same name. Send the files of one folder.")
    folder = posixpath.commonpath([posixpath.dirname(one.name).lstrip("/") for one in uploads])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for upload in uploads:
            archive.writestr(upload.name, upload.content)
    name = first.name if len(uploads) == 1 else folder or f"{len(uploads)} B-scans"
    return Upload(name=name, content=content.getvalue())


def read_shown_volume(upload: Upload, photograph: Identity) -> Volume:
    """Every B-scan, or UnreadableError, also if the volume is of another patient or eye.

    It may be from another day than the photograph.
    """
    volume = read_volume(
        upload.content, most=MOST_SHOWN, size=SHOWN_SIZE, eye=photograph.eye, fundus=False
    )
    settle({"the photograph": photograph, "the OCT volume": replace(volume.identity, date=None)})
    return volume
