from dataclasses import replace

import pytest

from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import Seen, describe_seen
from oculi.evaluation.cohort import choose_rows, find_overlaps, mark_overlap
from oculi.evaluation.groups import choose_columns, group_rows
from oculi.evaluation.labels import match_labels, match_renames, order_classes


def gather(rows, *trained_on, split=None):
    seen = [cases and Seen(describe_seen(cases)) for cases in trained_on]
    cohort = choose_rows(rows, split, left_out=set())
    return mark_overlap(cohort, find_overlaps(cohort.cases, rows, seen), leave_out=split is None)


def test_an_unsplit_sheet_loses_what_any_model_met_and_those_patients_other_eyes(cases):
    cohort = gather(cases, cases[:3], None, cases[-2:])
    assert cohort.cases == cases[4:-2]
    assert cohort.excluded["used_in_training"] == 6
    assert cohort.overlaps == [[""] * 12, None, [""] * 12]


def test_a_given_test_split_is_scored_whole_with_its_overlap_marked(cases):
    rows = [
        replace(case, split="train" if index < 3 else "test")
        for index, case in enumerate(cases[:8])
    ]
    cohort = gather(rows, [*cases[:3], cases[7]])
    assert (cohort.split, cohort.cases, cohort.excluded["other_split"]) == ("test", rows[3:], 3)
    assert cohort.overlaps == [["patient", "", "", "patient", "file"]]


def test_training_data_is_scored_when_asked_for_or_when_there_is_nothing_else(cases):
    assert gather(cases[:4], cases[:2], split="all").overlaps == [["file", "file", "", ""]]
    assert gather(cases[:2], cases[:2]).overlaps == [["file", "file"]]


def test_every_row_is_accounted_for(cases):
    rows = [replace(cases[0], label=None), *cases[1:]]
    cohort = choose_rows(rows, None, left_out={"edema"})
    assert cohort.excluded == {
        "other_split": 0,
        "no_label": 1,
        "label_left_out": 6,
        "used_in_training": 0,
    }
    assert len(cohort.cases) == 11


def test_a_split_that_is_not_there_is_refused(cases):
    with pytest.raises(OculiError, match=r"splits\.csv"):
        choose_rows(cases, "test", left_out=set())


def test_groups_come_from_any_column_and_keep_empty_cells(cases):
    assert choose_columns(cases, [" Sex", "site"]) == ["site", "sex"]
    groups = group_rows([[replace(cases[0], columns={})], [cases[1]], [cases[-1]]], "sex")
    assert {value: rows.tolist() for value, rows in groups.items()} == {
        "(not given)": [0],
        "F": [1],
        "M": [2],
    }
    with pytest.raises(OculiError, match=r"--by age.*sex"):
        choose_columns(cases, ["age"])


def test_labels_map_by_name():
    classes = ["no_swelling", "edema", "RAPD+", "RAPD-"]
    renamed = match_renames({"papilledema ": " Edema"}, {"Papilledema"})
    found = match_labels(["No Swelling", "Papilledema", "rapd-"], classes, renamed)
    assert found == {"No Swelling": "no_swelling", "Papilledema": "edema", "rapd-": "RAPD-"}
    with pytest.raises(OculiError, match=r'"glaucoma", "normal".*--rename'):
        match_labels(["normal", "edema", "glaucoma"], classes, {})
    with pytest.raises(OculiError, match="LABEL=CLASS"):
        match_renames({"nromal": "edema"}, {"normal"})


def test_an_order_names_each_class_once():
    assert order_classes(["early", "late", "none"], ["None", " early", "late"]) == [
        "none",
        "early",
        "late",
    ]
    with pytest.raises(OculiError, match="each class once"):
        order_classes(["early", "late", "none"], ["none", "early", "early"])


def test_an_order_is_known_only_for_a_public_data_sets_grades():
    assert order_classes(["early", "mid_advanced", "non"], None) == ["non", "early", "mid_advanced"]
    assert order_classes(["early", "late", "none"], None) is None
    assert order_classes(["0", "1", "2"], None) is None  # numbers may be mere codes
