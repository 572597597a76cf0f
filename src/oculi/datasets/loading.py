"""Whatever a user gives as DATA, as a list of cases."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.identity import tidy_id
from oculi.datasets.column_parsers import SPLIT_NAMES, bare
from oculi.datasets.faults import find_faults
from oculi.datasets.layouts import read_layout
from oculi.datasets.manifest import NoHeadingsError, read_manifest
from oculi.datasets.renaming import ColumnNames
from oculi.io.discovery import find_pictures, is_manifest, is_system_name

_USUAL_SUFFIXES = {".csv", ".tsv", ".xlsx"}
"""A folder's other spreadsheets are more often its notes, or the source of its manifest."""


def load_cases(
    data: Path, *, need_labels: bool = True, columns: ColumnNames | None = None
) -> list[Case]:
    """Read a manifest, a folder that holds one, class folders or a known download.

    Every bad row is refused at once, in one OculiError. `columns` gives a manifest's own headings.

        cases = load_cases(Path("study/labels.xlsx"), columns={"image": "Foto", "label": "Befund"})
    """
    cases, faults = inspect_cases(data, need_labels=need_labels, columns=columns)
    if len(faults) == 1:
        raise OculiError(f"{data}, {faults[0]}")
    if faults:
        raise OculiError("\n  ".join([f"{data} has {len(faults)} faults:", *faults]))
    return cases


def inspect_cases(
    data: Path, *, need_labels: bool, columns: ColumnNames | None = None
) -> tuple[list[Case], list[str]]:
    """As `load_cases`, but return the faults beside the cases."""
    if data.suffix.lower() == ".zip" and not data.is_dir():
        raise OculiError(f"{data} is a ZIP file. Unpack it, and give its folder or its manifest.")
    cases = _read_folder(data, columns) if data.is_dir() else read_manifest(data, columns=columns)
    folder = data if data.is_dir() else data.parent
    cases = [_without_date_fault(case) for case in cases]
    return cases, find_faults(cases, folder, need_labels=need_labels)


def _without_date_fault(case: Case) -> Case:
    """Training and evaluation need no date, so that column may hold anything."""
    if "date" not in case.faults:
        return case
    return replace(case, faults={name: why for name, why in case.faults.items() if name != "date"})


def _read_folder(folder: Path, columns: ColumnNames | None) -> list[Case]:
    files = (path for path in sorted(folder.iterdir()) if not is_system_name(path.name))
    sheets = [path for path in files if is_manifest(path)]
    usual = [path for path in sheets if path.suffix.lower() in _USUAL_SUFFIXES]
    others = [path for path in sheets if path not in usual]
    # A download's own spreadsheets are not manifests, but one named `manifest` is the user's.
    if not (_named_manifest(usual) or columns) and (cases := read_layout(folder)):
        return cases
    manifests, refusal = _read_manifests(usual, columns)
    manifests = manifests or _read_working_manifests(others, columns)
    if len(manifests) > 1:
        raise OculiError(
            f"{folder} holds several manifests: {', '.join(manifests)}. Give the path of one."
        )
    if manifests:
        return manifests.popitem()[1]
    if columns:
        raise refusal or OculiError(f"{folder} holds no manifest for --column to apply to.")
    cases = _read_class_folders(folder)
    if refusal and len({case.label for case in cases}) < 2:
        raise refusal  # the folders name no classes, so that spreadsheet was meant
    if not cases:
        raise OculiError(f"{folder} holds no manifest and no pictures.")
    return cases


def _named_manifest(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.stem.lower() == "manifest"]


def _read_manifests(
    paths: list[Path], columns: ColumnNames | None
) -> tuple[dict[str, list[Case]], OculiError | None]:
    """The manifests among these spreadsheets by name, and why another is not one."""
    manifests = {}
    refusal = None
    for path in _named_manifest(paths) or paths:
        try:
            manifests[path.name] = read_manifest(path, columns=columns)
        except NoHeadingsError as error:
            refusal = error
    return manifests, refusal


def _read_working_manifests(
    paths: list[Path], columns: ColumnNames | None
) -> dict[str, list[Case]]:
    """Those that can be read and name a file that exists. A README.txt does neither."""
    manifests = {}
    for path in paths:
        with suppress(OculiError):
            cases = read_manifest(path, columns=columns)
            if any(os.access(case.name, os.F_OK) for case in cases):
                manifests[path.name] = cases
    return manifests


def _read_class_folders(folder: Path) -> list[Case]:
    """A folder named for a split gives the split, and the first other folder the label."""
    pictures = list(find_pictures(folder))
    splits = []
    class_folders = []
    for picture in pictures:
        names = picture.relative_to(folder).parts[:-1]
        found = [SPLIT_NAMES[bare(name)] for name in names if bare(name) in SPLIT_NAMES]
        splits.append(found[0] if found else None)
        class_folders.append([name for name in names if bare(name) not in SPLIT_NAMES])
    while _share_an_outer_folder(class_folders):
        class_folders = [names[1:] for names in class_folders]
    cases = []
    for picture, split, own_folders in zip(pictures, splits, class_folders, strict=True):
        label = tidy_id(own_folders[0]) if own_folders else None
        columns = {"label": label or "", "split": split or ""}
        cases.append(Case(image=picture, label=label, split=split, columns=columns))
    return cases


def _share_an_outer_folder(paths: list[list[str]]) -> bool:
    """An archive often unpacks into a folder of its own, which names no class."""
    return all(len(names) > 1 for names in paths) and len({names[0] for names in paths}) == 1
