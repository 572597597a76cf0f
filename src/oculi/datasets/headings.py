"""Which of a manifest's fields a heading names."""

import re

from oculi.core.identity import side_of
from oculi.datasets.column_parsers import bare

FILE_FIELDS = ("image", "volume")

_NUMBER = "(id|no|nr|num|number|code|identifier|key)"
_OTHER_HEADINGS = {
    "image": ["images|image(path|file|name|filename)|file|filename|filepath|path"],
    "volume": ["volumes|volumepath"],
    "label": ["labels|class|diagnosis"],
    "patient": [
        "patients|patient(id|no|number)|subject|subjectid|participantid|mrn",
        f"(patient|patienten|paciente|pat|pt|subject|subj|participant|person){_NUMBER}"
        "|participant|paciente|id(patient|paciente)|pid|usubjid"
        "|(hospital|nhs|chart|medicalrecord)(no|number)",
    ],
    "eye": ["laterality", "side|eyeside|imagelaterality|odos|osod|leftright|rightleft"],
    "date": [
        "(image|photo|photograph|scan|capture|acquisition)date|datetaken",
        "(visit|exam|examination|study)date|dateof(visit|exam|examination)",
    ],
}
"""Patterns for a heading's letters and digits. The first that fits any heading counts."""

_JOINED_SIDE = re.compile(r"^(left|right)(eye)?|(left|right)(eye)?$")
_SIDE_AND_FILE = re.compile(r"^(od|os)(?=image|file|photo)|(?:(?<=image)|(?<=photo))(od|os)$")


def find_columns(field: str, headings: list[str]) -> list[int]:
    """The positions of the columns that may hold a field. More than one means that it is unclear.

    >>> find_columns("patient", ["File name", "Patient no.", "Age"])
    [1]
    """
    plain = [bare(heading) for heading in headings]
    for pattern in (field, *_OTHER_HEADINGS.get(field, ())):
        if found := [index for index, text in enumerate(plain) if re.fullmatch(pattern, text)]:
            return found
    return []


def split_side(heading: str) -> tuple[str | None, str]:
    """The eye that a heading names, if it names just one, and its other words.

    >>> split_side("image (left eye)"), split_side("RightFundus"), split_side("left/right")
    (('OS', 'image'), ('OD', 'fundus'), (None, 'left/right'))
    """
    sides = set()
    others = []
    for word in re.findall(r"[^\W\d_]+|\d+", heading.casefold().replace(".", "")):
        if side := side_of(word):
            sides.add(side)
        elif joined := _JOINED_SIDE.search(word) or _SIDE_AND_FILE.search(word):
            sides.add(side_of(joined[0]) or "")
            others.append(word.replace(joined[0], "", 1))
        elif word != "eye":
            others.append(word)
    if len(sides) != 1:
        return None, heading
    return sides.pop(), " ".join(others)


def may_be_headings(cells: list[str]) -> bool:
    """Whether a row could head a manifest: it names a column of files, or a column for each eye."""
    sided = [(side, rest) for side, rest in map(split_side, cells) if side]
    words = cells + [rest for _, rest in sided]
    if any(find_columns(field, words) for field in FILE_FIELDS):
        return True
    # A row of data may name both eyes too, as in 1_left.jpg and 1_right.jpg.
    has_file_names = any(re.search(r"\w\.\w{3}", cell) for cell in cells)
    return len({side for side, _ in sided}) == 2 and not has_file_names
