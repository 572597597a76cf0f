"""A patient stays on one side, whatever their heading and however many sheets list them."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.manifest import read_manifest
from oculi.datasets.patient_ids import find_id_columns
from oculi.datasets.pooling import assign_pooled_splits
from oculi.datasets.splits import assign_splits


def sides_of(cases, who):
    sides = defaultdict(set)
    for case in cases:
        sides[who(case)].add(case.split)
    return list(sides.values())


def sheet(folder, heading, form, splits=("", "")):
    rows = [
        f"{number}_{eye}.npy,{'ab'[number % 2]},{form.format(number)},{40 + number % 9},{split}"
        for eye, split in enumerate(splits)
        for number in range(30)
    ]
    (folder / "m.csv").write_text("\n".join([f"volume,label,{heading},age,split", *rows]))
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("Study ID", "{}"),
        ("Hospital No.", "H{}"),
        ("Pt #", "{}"),
        ("Name", "Person {}"),
        ("Kennung", "AX-{:04}"),
        ("환자", "{}"),
    ],
)
def test_ids_under_any_heading_keep_a_patient_on_one_side(tmp_path, heading, form):
    cases = assign_splits(sheet(tmp_path, heading, form), seed=0)
    assert {len(sides) for sides in sides_of(cases, lambda case: case.volume.name[:-6])} == {1}
    assert {case.split for case in cases} == {"train", "val", "test"}


def test_a_given_split_that_divides_such_ids_is_refused_by_the_columns_name(tmp_path):
    with pytest.raises(OculiError, match=r"'study id' looks like patient ids.*row 2; test has"):
        assign_splits(sheet(tmp_path, "Study ID", "S{}", ("train", "test")), seed=0)
    numbers_that_may_be_anything = sheet(tmp_path, "Druck", "{}", ("val", "test"))
    assert len(assign_splits(numbers_that_may_be_anything, seed=0)) == 60


def test_measurements_dates_and_categories_are_not_ids():
    def cells(row):
        return {
            "age": str(40 + row // 2),
            "ratio": f"0.{row // 2 + 11}",
            "seen": f"2024-01-{row // 2 + 1}",
            "scanner": f"TRC-{row % 3}",
            "study id": "TRIAL-1",
        }

    assert find_id_columns([Case(columns=cells(row)) for row in range(40)]) == []


def patients(name, ids, split=None):
    cases = [Case(volume=Path(name, id_), label="a", patient=id_, split=split) for id_ in ids]
    return name, cases


@pytest.mark.parametrize("form", ["{}", "P{}"])
def test_a_patient_of_two_manifests_is_on_one_side_of_both(form):
    ids = [form.format(number) for number in range(60)]
    manifests = [patients("a", ids[:40]), patients("b", ids[20:]), patients("c", ids[:5], "test")]
    first, second, third = assign_pooled_splits(manifests, seed=0)
    assert {len(sides) for sides in sides_of(first + second + third, lambda c: c.patient)} == {1}
    assert third == manifests[2][1]


@pytest.mark.parametrize(("first", "second"), [("H-77", "h77"), ("000077", "000077")])
def test_given_splits_that_divide_a_shared_patient_are_refused(first, second):
    manifests = [patients("a.csv", [first], "val"), patients("b.csv", [second], "test")]
    with pytest.raises(OculiError, match=rf'"{first}": val in a\.csv.*test in b\.csv'):
        assign_pooled_splits(manifests, seed=0)


def test_serial_numbers_are_different_people_unless_a_site_or_an_eye_is_shared(tmp_path, retina):
    manifests = [patients("a", ["1", "2"], "val"), patients("b", ["1", "2"], "test")]
    with pytest.warns(UserWarning, match="taken to be different people"):
        assert assign_pooled_splits(manifests, seed=0) == [cases for _, cases in manifests]

    Image.fromarray(retina).save(tmp_path / "a.jpg")
    shutil.copy(tmp_path / "a.jpg", tmp_path / "b.jpg")
    for shared in (lambda _: {"site": "Leeds"}, lambda name: {"image": tmp_path / f"{name}.jpg"}):
        linked = [(name, [replace(cases[0], **shared(name))]) for name, cases in manifests]
        with pytest.raises(OculiError, match="on two sides"):
            assign_pooled_splits(linked, seed=0)


def test_a_recipe_pools_its_manifests(tmp_path):
    from oculi.training.data.sources import collect_rows
    from oculi.training.recipe import DataSource, Recipe

    for name, numbers in (("a", range(30)), ("b", range(10, 40))):
        for number in numbers:
            (tmp_path / f"{name}{number}.jpg").touch()
        rows = "".join(f"{name}{number}.jpg,x,P{number}\n" for number in numbers)
        (tmp_path / f"{name}.csv").write_text(f"image,label,patient\n{rows}")
    recipe = Recipe(data=[DataSource(manifest="a.csv"), DataSource(manifest="b.csv")])
    cases = [row.case for row in collect_rows(tmp_path, recipe)]
    assert {len(sides) for sides in sides_of(cases, lambda case: case.patient)} == {1}
