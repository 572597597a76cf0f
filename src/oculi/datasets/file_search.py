"""From the text of a manifest's cell to the file that it means."""

import os
import unicodedata
from functools import cached_property
from pathlib import Path

from oculi.datasets.column_parsers import parse_path
from oculi.io.discovery import RESULTS_MARKER, is_system_name

MOST_NAMES = 2_000_000
"""Of the files and folders below a manifest, when a bare name must be looked for among them."""


class FileFinder:
    """Finds files for the manifests in one folder. It walks the folder once, and only if it must.

    path = FileFinder(Path("study")).find("001.jpg")  # study/leeds/001.jpg
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, cell: str) -> Path:
        """A path is relative to the folder. A bare name that is not there may be in a subfolder.

        A file that is nowhere gets its path all the same. Raise ValueError if it could be several.
        """
        if "\0" in cell:
            raise ValueError("is not a file name")
        written = parse_path(cell)
        path = self.folder / written
        if "/" in written or os.path.lexists(path):
            return path
        if self._index is None:
            raise ValueError(
                f"is not beside the spreadsheet, and over {MOST_NAMES:,} files are too many to "
                "search. Write its folder before it"
            )
        folders_by_name, repeats = self._index
        name = unicodedata.normalize("NFC", written)
        if name in repeats:
            first, second = sorted([folders_by_name[name], repeats[name]])
            raise ValueError(f'is in both "{first}" and "{second}". Write its folder before it')
        if name in folders_by_name:
            found = self.folder / folders_by_name[name] / name
            # A Mac writes the accents in a name apart from their letters.
            return found if found.exists() else found.with_name(unicodedata.normalize("NFD", name))
        return path

    @cached_property
    def _index(self) -> tuple[dict[str, str], dict[str, str]] | None:
        """The subfolder that holds each name, and another for each name that is in several."""
        folders_by_name: dict[str, str] = {}
        repeats: dict[str, str] = {}
        visited: set[str] = set()
        count = 0
        for parent, subfolders, files in os.walk(self.folder, followlinks=True):
            real_path = os.path.realpath(parent)
            if real_path in visited or (RESULTS_MARKER in files and visited):
                subfolders.clear()
                continue
            visited.add(real_path)
            subfolders[:] = sorted(name for name in subfolders if not is_system_name(name))
            count += len(subfolders) + len(files)
            if count > MOST_NAMES:
                return None
            relative = Path(parent).relative_to(self.folder).as_posix()
            for name in subfolders + files:
                name = unicodedata.normalize("NFC", name)
                if folders_by_name.setdefault(name, relative) != relative:
                    repeats.setdefault(name, relative)
        return folders_by_name, repeats
