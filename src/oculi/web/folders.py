"""Which of the files that were dropped on the page to grade, by the rule of `oculi predict`."""

import io
import json
from pathlib import PurePosixPath

from fastapi.responses import Response, StreamingResponse
from pydantic import Base64Bytes, BaseModel, Json

from oculi.core.errors import OculiError, UnreadableError
from oculi.io.discovery import RESULTS_MARKER, is_clutter, is_system_name, natural_key, unpack
from oculi.io.formats import format_of
from oculi.web.multipart import File, Form

MOST_FILES = 2000
"""What one page holds. The browser keeps the pictures of each."""


class DroppedFile(BaseModel):
    path: str
    """From the folder that was dropped, or the name alone if the file itself was."""
    header: Base64Bytes
    """Its first bytes."""


class FolderForm(Form):
    files: Json[list[DroppedFile]]


class ArchiveForm(Form):
    archive: File


def sort_out(files: list[DroppedFile]) -> dict[str, list[int]]:
    """The positions of the files to grade, in natural order, and of the archives among them."""
    paths = [PurePosixPath(file.path) for file in files]
    overlays = {path.parent for path in paths if path.name == RESULTS_MARKER}

    def is_wanted(index: int) -> bool:
        path = paths[index]
        if len(path.parts) < 2:
            return True
        is_hidden = any(map(is_system_name, path.parts[1:]))
        is_overlay = not overlays.isdisjoint(path.parents)
        return not (is_hidden or is_overlay or is_clutter(path.name, files[index].header))

    chosen = list(filter(is_wanted, range(len(files))))
    chosen.sort(key=lambda index: natural_key(files[index].path))
    archives = [index for index in chosen if format_of(files[index].header) == "ZIP"]
    return {"chosen": chosen, "archives": archives}


def unpack_archive(form: ArchiveForm, most_bytes: int) -> Response:
    """A ZIP's pictures, which the page then sends one at a time, as it does a folder's.

    The body is a JSON list of each one's `path`, `size` and `problem`, and then their contents. The
    header `List-Size` says where that list ends.
    """
    assert form.archive
    members: list[dict[str, object]] = []
    contents = []
    total = 0
    for name, read in unpack(io.BytesIO(form.archive.content)):
        problem = None
        try:
            content = read()
        except UnreadableError as error:
            content = b""
            problem = f"{error}."
        total += len(content)
        if total > most_bytes or len(members) == MOST_FILES:
            raise OculiError(
                f"The archive holds more than {MOST_FILES:,} pictures or {most_bytes / 1e6:g} MB. "
                "Unpack it and drop a part, or use the command oculi predict."
            )
        path = f"{form.archive.name}/{name}"
        members.append({"path": path, "size": len(content), "problem": problem})
        contents.append(content)
    if not members:
        raise OculiError("The archive holds no pictures.")
    listing = json.dumps(members).encode()
    return StreamingResponse(
        iter([listing, *contents]),
        headers={"List-Size": str(len(listing))},
        media_type="application/octet-stream",
    )
