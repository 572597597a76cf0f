"""A sheet as a trial of three sites keeps it: in German, with semicolons, and its own headings."""

import csv
from pathlib import Path

from oculi.datasets.manifest import read_manifest

_SITES = ("Basel", "Graz", "Köln")
_FINDINGS = {"no_swelling": "normal", "edema": "Ödem", "pseudopapilledema": "Drusen"}
_EYES = {"OD": "R", "OS": "L"}
_PICTURES_AT_EACH_SITE = 18


def write_trial_sheet(labels: Path, path: Path) -> None:
    """List the first pictures of the sheet `labels` again, in a folder that holds them."""
    cases = read_manifest(labels)[: len(_SITES) * _PICTURES_AT_EACH_SITE]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file, delimiter=";")
        sheet.writerow(["Aufnahme", "Befund", "Proband", "Auge", "Zentrum", "synthetic"])
        for number, case in enumerate(cases):
            picture = Path(case.name).relative_to(path.parent).as_posix()
            finding = _FINDINGS[str(case.label)]
            site = _SITES[number // _PICTURES_AT_EACH_SITE]
            sheet.writerow([picture, finding, case.patient, _EYES[str(case.eye)], site, "yes"])
