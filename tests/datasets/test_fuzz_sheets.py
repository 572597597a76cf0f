"""Any spreadsheet gives cases or a reason. Set OCULI_FUZZ_ROUNDS for a long run."""

import os
import random
import zipfile
from contextlib import suppress

import pytest
from sheet_files import WRITERS, edit_part

from oculi.core.errors import OculiError
from oculi.datasets.loading import inspect_cases
from oculi.datasets.manifest import read_manifest
from oculi.datasets.names import NamePattern, apply_names
from oculi.datasets.patient_ids import find_id_columns

ROUNDS = int(os.environ.get("OCULI_FUZZ_ROUNDS", 150))
ROWS = [
    ["image", "image left", "patient", "eye", "date", "cx", "study id"],
    ["a.jpg", "b.jpg", "007", "OD", "25/01/2024", 10.5, "S1"],
    ["c.jpg", "d.jpg", 8, "OS", "4 Jan 2024", 11, "S2"],
]
PIECES = [
    *"\"',;\t|\n\r\0\\/. -_~=²٣눈",
    *("9" * 5000, "1e999", "nan", "1/2/3", "31", "jan", "image", "left", "OD", ".jpg", "x" * 300),
]


def mutate(content, generator):
    content = bytearray(content)
    for _ in range(generator.randint(1, 4)):
        place = generator.randrange(len(content))
        piece = generator.choice([generator.randbytes(1), generator.choice(PIECES).encode()])
        content[place : place + generator.choice([0, len(piece), len(piece), 9])] = piece
    return bytes(content)


@pytest.mark.parametrize("suffix", WRITERS)
def test_damaged_files_give_cases_or_a_reason(tmp_path, suffix):
    path = tmp_path / f"m{suffix}"
    WRITERS[suffix](path, ROWS)
    clean = path.read_bytes()
    outcomes = set()
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        path.write_bytes(clean)
        if zipfile.is_zipfile(path) and seed % 4:  # a checksum would catch damage from outside
            part = "content.xml" if suffix == ".ods" else "xl/worksheets/sheet1.xml"
            edit_part(path, part, lambda xml, generator=generator: mutate(xml, generator))
        else:
            path.write_bytes(mutate(clean, generator))
        try:
            outcomes.add(bool(read_manifest(path)))
        except OculiError as error:
            assert path.name in str(error), f"seed {seed}"
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_any_cells_give_every_row_a_case(tmp_path):
    path = tmp_path / "m.csv"
    pattern = NamePattern("{patient}_{date}*")
    read_whole = 0
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        rows = [list(row) for row in ROWS]
        for _ in range(4):
            cell = "".join(generator.choices(PIECES, k=generator.randint(0, 5)))
            generator.choice(rows[1:])[generator.randrange(len(ROWS[0]))] = cell
        WRITERS[".csv"](path, rows)
        with suppress(OculiError):
            cases, _ = inspect_cases(path, need_labels=True)
            assert {case.row for case in apply_names(cases, pattern)} == {2, 3}, f"seed {seed}"
            assert all(case.identity for case in cases)
            find_id_columns(cases)
            read_whole += 1
    assert read_whole > ROUNDS / 2
