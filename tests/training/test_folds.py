"""Which rows each fold of a cross-validation by column learns from."""

from dataclasses import replace
from pathlib import Path

import pytest

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.training.data.sources import Row
from oculi.training.folds import check_classes, plan_column_folds
from oculi.training.recipe import DataSource

SITES = ("A/../x", "B", "C")


def make_rows(changes=None):
    """Six patients at each site. Oculi's own split has put each third one in `test`."""
    cases = [
        Case(
            Path(f"{number}.jpg"),
            label="ab"[number % 2],
            patient=f"P{number}",
            site=SITES[number // 6],
            split="test" if number % 3 == 0 else "train",
        )
        for number in range(18)
    ]
    for number, change in (changes or {}).items():
        cases[number] = replace(cases[number], **change)
    return [Row(case, DataSource(manifest="data.csv")) for case in cases]


def numbers(plan, *splits):
    return {int(row.case.image.stem) for row in plan.rows if row.case.split in splits}


def test_each_site_is_held_out_whole_and_never_learnt_from():
    plans = plan_column_folds(make_rows(), "Site", seed=0)
    assert [plan.folder for plan in plans][:2] == ["fold-1-without-A-x", "fold-2-without-B"]
    for number, plan in enumerate(plans):
        site = set(range(6 * number, 6 * number + 6))
        assert numbers(plan, "test") == site
        assert numbers(plan, "train", "val") == set(range(18)) - site
        assert numbers(plan, "val")


def test_a_patient_of_two_sites_a_row_of_none_and_the_users_own_test_row():
    changes = {7: {"patient": "P1"}, 8: {"site": None}, 9: {"columns": {"split": "Test"}}}
    first, second, third = plan_column_folds(make_rows(changes), "site", seed=0)
    assert 7 not in numbers(first, "train", "val", "test")
    assert numbers(second, "test") == {6, 7, 10, 11}
    assert numbers(second, "train", "val") & {1, 8, 9} == {8}
    assert numbers(third, "train", "val") & {1, 7, 8, 9} == {1, 7, 8}


def test_a_class_of_one_site_is_pointed_out_before_any_training():
    rare = {0: {"label": "c"}, 1: {"label": "c"}}
    [warning] = check_classes(plan_column_folds(make_rows(rare), "site", seed=0))
    assert "'A/../x' has no training picture of c" in warning
    with pytest.raises(OculiError, match="at least two folds"):
        check_classes(plan_column_folds(make_rows(), "label", seed=0))


def test_a_column_that_cannot_divide_the_rows_is_refused():
    with pytest.raises(OculiError, match="fewer than two values"):
        plan_column_folds(make_rows()[:6], "site", seed=0)
    with pytest.raises(OculiError, match="--cross-validate camera: no case has a value"):
        plan_column_folds(make_rows(), "camera", seed=0)
