import pytest
from volume_files import make_gamma, make_octa500, make_volume, save_scans, save_sheet

from oculi import OculiError
from oculi.datasets.layouts import read_layout


def test_gamma_joins_folders_to_grades_and_leaves_splitting_to_the_caller(tmp_path):
    make_gamma(tmp_path / "GAMMA" / "training", [2, 0, 1])
    make_gamma(tmp_path / "GAMMA" / "testing", [0], first=101, sheet=None)
    cases = {case.image.name: case for case in read_layout(tmp_path, unlabelled=True)}
    labels = {name: case.label for name, case in cases.items()}
    assert labels == {
        "0001.jpg": "mid_advanced",
        "0002.jpg": "non",
        "0003.jpg": "early",
        "0101.jpg": None,
    }
    assert all(
        case.image.is_file() and (case.volume / "0_image.jpg").is_file() for case in cases.values()
    )
    assert {case.split for case in cases.values()} == {None}
    assert (len(read_layout(tmp_path)), len(read_layout(tmp_path / "GAMMA" / "testing"))) == (3, 1)


def test_the_later_gamma_release_keeps_its_splits_whatever_its_sheets_are_called(tmp_path):
    for grade, part in enumerate(["Train", "Validation", "Testing"]):
        make_gamma(tmp_path / part, [grade], first=1 + 100 * grade, sheet=f"{part}_GT.xlsx")
        save_sheet(tmp_path / part / "fovea.xlsx", [["data", "Fovea_X", "Fovea_Y"], [1, 2, 3]])
    found = {case.split: case.label for case in read_layout(tmp_path)}
    assert found == {"train": "non", "val": "early", "test": "mid_advanced"}


@pytest.mark.parametrize(
    ("row", "message"), [([1, 1, 1, 0], "exactly one"), ([2, 1, 0, 0], "has no row")]
)
def test_a_doubtful_grade_is_refused(tmp_path, row, message):
    make_gamma(tmp_path, [0], sheet=None)
    save_sheet(tmp_path / "GT.xlsx", [["data", "non", "early", "mid_advanced"], row])
    with pytest.raises(OculiError, match=message):
        read_layout(tmp_path)


@pytest.mark.parametrize("fields", [("OCTA_6mm", "OCTA_3mm"), ("OCTA_6M", "OCTA_3M")])
def test_octa500_is_joined_on_the_id_across_its_parts(tmp_path, fields):
    make_octa500(tmp_path, ["NORMAL", "AMD"], field=fields[0])
    make_octa500(tmp_path, ["DR"], field=fields[1], first=10301)
    cases = read_layout(tmp_path)
    assert [(case.label, case.eye, case.columns["field"]) for case in cases] == [
        ("NORMAL", "OS", "6mm"),
        ("AMD", "OD", "6mm"),
        ("DR", "OS", "3mm"),
    ]
    for case in cases:
        assert case.image.parts[-2:] == ("OCTA(FULL)", f"{case.patient}.bmp")
        assert case.volume.parts[-2:] == ("OCTA", case.patient)


def test_other_folders_are_no_layout(tmp_path):
    save_scans(tmp_path / "OCT" / "17", make_volume())
    (tmp_path / "loop").symlink_to(tmp_path)
    assert read_layout(tmp_path) is None
    assert read_layout(tmp_path / "absent") is None
