from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.splits import assign_folds, assign_splits


def make(rows):
    """From (label, patient) or (label, patient, split)."""
    fields = (dict(zip(("label", "patient", "split"), row, strict=False)) for row in rows)
    return [
        Case(volume=Path(f"{index}.npy"), row=index + 2, **row) for index, row in enumerate(fields)
    ]


def is_disjoint(cases):
    return len({(case.patient, case.split) for case in cases}) == len(
        {case.patient for case in cases}
    )


rows = st.tuples(st.sampled_from(["a", "b", "c", None]), st.none() | st.integers(0, 15).map(str))


@given(st.lists(rows, min_size=1, max_size=40).map(make), st.integers(0, 99))
def test_splits_keep_patients_whole_train_on_every_class_and_ignore_the_order_of_rows(cases, seed):
    result = assign_splits(cases, seed=seed)
    pairs = zip(result, cases, strict=True)
    assert [
        replace(new, split=None, patient=old.patient and new.patient) for new, old in pairs
    ] == cases
    assert all(case.patient and case.split for case in result)
    assert is_disjoint(result)
    assert {case.label for case in result if case.split == "train"} == {
        case.label for case in cases
    }
    assert assign_splits(cases[::-1], seed=seed)[::-1] == result


def test_splits_are_stratified_and_seeded():
    cases = make(
        [("common", f"c{i // 2}") for i in range(400)] + [("rare", f"r{i}") for i in range(20)]
    )
    cases += [Case(volume=Path(f"t{i}"), label="tiny") for i in range(3)]
    counts = Counter((case.label, case.split) for case in assign_splits(cases, seed=0))
    assert [
        [counts[label, split] for split in ("train", "val", "test")]
        for label in ("common", "rare", "tiny")
    ] == [
        [280, 60, 60],
        [14, 3, 3],
        [1, 1, 1],
    ]
    assert assign_splits(cases, seed=0) != assign_splits(cases, seed=1)


def test_a_given_split_is_kept_and_a_missing_val_comes_from_train():
    cases = make([("a", str(i), "test" if i < 10 else "train") for i in range(27)])
    result = assign_splits(cases, seed=0)
    assert result[:10] == cases[:10]
    assert Counter(case.split for case in result[10:]) == {"train": 14, "val": 3}
    assert assign_splits(result, seed=5) == result


def test_a_split_that_divides_patients_is_refused_with_their_rows():
    cases = make(
        [
            ("a", "1", "train"),
            ("a", "1", "test"),
            ("a", "2", "val"),
            ("b", "2", "train"),
            ("b", "3", "val"),
        ]
    )
    with pytest.raises(OculiError) as refusal:
        assign_splits(cases, seed=0)
    assert str(refusal.value).splitlines()[1:] == [
        '  patient "1": train has row 2; test has row 3',
        '  patient "2": train has row 5; val has row 4',
    ]


@given(st.lists(rows, max_size=30), st.integers(2, 5))
def test_each_case_is_held_out_in_exactly_one_fold(rows, count):
    cases = make(
        [("a", "kept", "test"), *((label, f"x{i}") for i, label in enumerate("abcde")), *rows]
    )
    folds = assign_folds(cases, count, seed=0)
    assert all(is_disjoint(fold) and any(case.split == "val" for case in fold) for fold in folds)
    tested, *others = ([case.split for case in across] for across in zip(*folds, strict=True))
    assert tested == ["test"] * count
    assert all(Counter(splits) == {"val": 1, "train": count - 1} for splits in others)


def test_more_folds_than_patients_are_refused():
    with pytest.raises(OculiError, match="3 folds"):
        assign_folds(make([("a", "1"), ("b", "1"), ("a", "2")]), 3, seed=0)


@pytest.mark.parametrize(
    ("shares", "counts"), [((80, 10, 10), [80, 10, 10]), ((0.6, 0.4, 0), [60, 40, 0])]
)
def test_splits_have_the_shares_asked_for(shares, counts):
    cases = make([("ab"[number % 2], str(number)) for number in range(100)])
    found = Counter(case.split for case in assign_splits(cases, seed=0, shares=shares))
    assert [found["train"], found["val"], found["test"]] == counts


@pytest.mark.parametrize("shares", [(80, 20), (90, 0, 10), (8, 3, -1), (float("nan"), 1, 1)])
def test_shares_that_make_no_split_are_refused(shares):
    with pytest.raises(OculiError, match="three shares"):
        assign_splits(make([("a", "1")]), seed=0, shares=shares)
