"""Whatever a user gives as DATA, as a list of cases."""

from dataclasses import replace
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.identity import tidy_id
from oculi.datasets.column_parsers import SPLIT_NAMES, bare
from oculi.datasets.faults import find_faults
from oculi.datasets.layouts import read_layout
from oculi.datasets.manifest import NoHeadingsError, read_manifest
from oculi.io.discovery import MANIFEST_SUFFIXES, find_pictures, is_system_name


def load_cases(data: Path, *, need_labels: bool = True) -> list[Case]:
    """Read a manifest, a folder that holds one, class folders or a known download.

    Every bad row is refused at once, in one OculiError.

        cases = load_cases(Path("study/labels.xlsx"))
    """
    cases, faults = inspect_cases(data, need_labels=need_labels)
    if len(faults) == 1:
        raise OculiError(f"{data}, {faults[0]}")
    if faults:
        raise OculiError("\n  ".join([f"{data} has {len(faults)} faults:", *faults]))
    return cases


def inspect_cases(data: Path, *, need_labels: bool) -> tuple[list[Case], list[str]]:
    """As `load_cases`, but return the faults beside the cases."""
    cases = _read_folder(data) if data.is_dir() else read_manifest(data)
    folder = data if data.is_dir() else data.parent
    cases = [_without_date_fault(case) for case in cases]
    return cases, find_faults(cases, folder, need_labels=need_labels)


def _without_date_fault(case: Case) -> Case:
    """Training and evaluation need no date, so that column may hold anything."""
    if "date" not in case.faults:
        return case
    return replace(case, faults={name: why for name, why in case.faults.items() if name != "date"})


def _read_folder(folder: Path) -> list[Case]:
    # A download's own spreadsheets are not manifests, but one named `manifest` is the user's.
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
        raise refusal  # the folders name no classes, so that spreadsheet was meant
    if not cases:
        raise OculiError(f"{folder} holds no manifest and no pictures.")
    return cases


def _is_named_manifest(path: Path) -> bool:
    return path.stem.lower() == "manifest" and path.suffix.lower() in MANIFEST_SUFFIXES


def _read_manifests(folder: Path) -> tuple[dict[str, list[Case]], OculiError | None]:
    """The folder's manifests by name, and why another of its spreadsheets is not one."""
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in MANIFEST_SUFFIXES]
    manifests = {}
    refusal = None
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
