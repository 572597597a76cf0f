"""Public data sets as they unpack, read as manifests."""

from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.layouts.gamma import read_gamma
from oculi.datasets.layouts.octa500 import read_octa500
from oculi.datasets.layouts.search import list_folders


def read_layout(folder: Path, *, unlabelled: bool = False) -> list[Case] | None:
    """The cases of a GAMMA or OCTA-500 download at or below `folder`, or None if it holds neither.

    Where some cases have labels, those without are left out unless `unlabelled`.
    """
    folders = list_folders(folder)
    cases = read_gamma(folders) or read_octa500(folders)
    return [case for case in cases if case.label or unlabelled] or cases or None
