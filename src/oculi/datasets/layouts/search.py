"""Find the folders and label sheets of a download, without walking through its pictures."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.io.sheets import read_sheets

DEEPEST = 4
MOST_FOLDERS = 400
MOST_ENTRIES = 200


def list_folders(root: Path) -> list[Path]:
    """`root` and the named folders near it. Numbered folders are cases, and are not entered."""
    found: list[Path] = []
    waiting = deque([(root, 0)])
    while waiting and len(found) < MOST_FOLDERS:
        folder, depth = waiting.popleft()
        found.append(folder)
        try:
            with os.scandir(folder) as entries:
                names = [entry.name for entry in islice(entries, MOST_ENTRIES) if entry.is_dir()]
        except OSError:
            continue
        if depth < DEEPEST:
            named = (
                name
                for name in sorted(names)
                if not name.isdecimal() and not name.startswith((".", "__"))
            )
            waiting.extend((folder / name, depth + 1) for name in named)
    return found


def numbered(folder: Path) -> dict[int, Path]:
    """The files and folders here that are named by a number."""
    return dict(
        sorted((int(path.stem), path) for path in folder.iterdir() if path.stem.isdecimal())
    )


def read_labels(folders: Iterable[Path], columns: tuple[str, ...]) -> dict[int, dict[str, str]]:
    """The rows of every sheet in `folders` with these columns, by the number in the first."""
    rows: dict[int, dict[str, str]] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("[!.~]*.xlsx"))):
        for line, row in _rows(path, columns):
            if not row[columns[0]].isdecimal():
                raise OculiError(f"{path}, row {line}: '{columns[0]}' must be a case's number.")
            if rows.setdefault(int(row[columns[0]]), row) != row:
                raise OculiError(f"{path}, row {line}: this case is also listed with other values.")
    return rows


def _rows(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    for sheet in read_sheets(path, set(columns).issubset):
        for line, cells in sheet.rows():
            yield (
                line,
                {name: cell for name, cell in zip(sheet.headings, cells, strict=True) if name},
            )
