"""Whatever a user gives as DATA, as a list of cases."""

from dataclasses import replace
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import SPLIT_NAMES, bare, parse_label
from oculi.datasets.faults import find_faults
from oculi.datasets.layouts import read_layout
from oculi.datasets.manifest import NoHeadingsError, read_manifest
from oculi.io.discovery import MANIFEST_SUFFIXES, find_pictures, is_system_name


def load_cases(data: Path, *, need_labels: bool = True) -> list[Case]:
    """Read a manifest, a folder that holds one, class folders or a known download. Refuse all bad rows at once."""
    cases, faults = inspect_cases(data, need_labels=need_labels)
    if len(faults) == 1:
        raise OculiError(f"{data}, {faults[0]}")
    if faults:
        raise OculiError("\n  ".join([f"{data} has {len(faults)} faults:", *faults]))
    return cases


def inspect_cases(data: Path, *, need_labels: bool) -> tuple[list[Case], list[str]]:
    """As `load_cases`, but return the faults beside the cases."""
    cases, folder = (
        (_read_folder(data), data) if data.is_dir() else (read_manifest(data), data.parent)
    )
    cases = [_without_date_fault(case) for case in cases]
    return cases, find_faults(cases, folder, need_labels=need_labels)


def _without_date_fault(case: Case) -> Case:
    """Training and evaluation need no date, so that column may hold anything."""
    if "date" not in case.faults:
        return case
    return replace(case, faults={name: why for name, why in case.faults.items() if name != "date"})


def _read_folder(folder: Path) -> list[Case]:
    # A download's own spreadsheets are not manifests, but one that the user wrote beside them is meant.
    if not any(map(_is_named_manifest, folder.iterdir())) and (cases := read_layout(folder)):
        return cases
    manifests, refusal = _read_manifests(folder)
    if len(manifests) > 1:
        raise OculiError(
            f"{folder} holds several manifests: {', '.join(manifests)}. Give the path of one."
        )
    if manifests:
        return manifests.popitem()[1]
    cases = _read_class_folders(folder)
    if refusal and len({case.label for case in cases}) < 2:
        raise refusal  # the labels must be in that spreadsheet, since they are not in the folders' names
    if not cases:
        raise OculiError(f"{folder} holds no manifest and no pictures.")
    return cases


def _is_named_manifest(path: Path) -> bool:
    return path.stem.lower() == "manifest" and path.suffix.lower() in MANIFEST_SUFFIXES


def _read_manifests(folder: Path) -> tuple[dict[str, list[Case]], OculiError | None]:
    """The folder's manifests by name, and why another of its spreadsheets is not one."""
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in MANIFEST_SUFFIXES]
    manifests, refusal = {}, None
    for path in list(filter(_is_named_manifest, paths)) or paths:
        try:
            if not is_system_name(path.name):
                manifests[path.name] = read_manifest(path)
        except NoHeadingsError as error:
            refusal = error
    return manifests, refusal


def _read_class_folders(folder: Path) -> list[Case]:
    """A folder named for a split gives the split, and the first other folder the label."""
    pictures = list(find_pictures(folder))
    trails = [path.relative_to(folder).parts[:-1] for path in pictures]
    splits = [
        next((SPLIT_NAMES[bare(name)] for name in trail if bare(name) in SPLIT_NAMES), None)
        for trail in trails
    ]
    names = [[name for name in trail if bare(name) not in SPLIT_NAMES] for trail in trails]
    # An archive often unpacks into a folder of its own, which names no class.
    while names and all(len(trail) > 1 and trail[0] == names[0][0] for trail in names):
        names = [trail[1:] for trail in names]
    labels = [parse_label(trail[0]) or trail[0] if trail else None for trail in names]
    return [
        Case(
            image=image,
            label=label,
            split=split,
            columns={"label": label or "", "split": split or ""},
        )
        for image, label, split in zip(pictures, labels, splits, strict=True)
    ]
