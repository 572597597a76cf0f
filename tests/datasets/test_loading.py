import pytest

from oculi.core.errors import OculiError
from oculi.datasets.loading import load_cases


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def summary(folder, **options):
    return [(case.image.name, case.label, case.split) for case in load_cases(folder, **options)]


def test_every_bad_row_is_reported_at_once(tmp_path):
    touch(tmp_path, "a.jpg", "0017.JPG")
    rows = [
        "My study",
        "image,label,patient,eye,cx,cy",
        "a.jpg,edema,007",
        "img/b.jpg,edema,007",
        "17,edema,8",
        "a.jpg,,8",
        "a.jpg,N/A,8",
        "a.jpg,Edema,8",
        "a.jpg,edema,7",
        "a.jpg,edema,8,3",
        "a.jpg,edema,8,,0.4,0.5",
        ",edema,8",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    with pytest.raises(OculiError) as refusal:
        load_cases(tmp_path)
    assert [line.strip().rsplit(". ", 1)[0] for line in str(refusal.value).splitlines()[1:]] == [
        'row 4: no file "img/b.jpg"',
        'row 5: no file "17"',
        "rows 6-7: no label.",
        'row 8: the label "Edema" is also written "edema"',
        'row 9: the patient "7" is also written "007"',
        'row 10: the eye "3" is not OD, OS, right or left.',
        "row 11: the disc's box must be in pixels, not fractions",
        "row 12: no image or volume",
    ]
    assert 'nearest name is "0017.JPG"' in str(refusal.value)


def test_labels_and_ids_that_only_look_alike_are_kept_apart(tmp_path):
    touch(tmp_path, "a.jpg")
    names = ["+", "-", "1", "-1", "10", "0.1", "0.01", "1-23", "12-3", "DR+", "DR-"]
    (tmp_path / "m.csv").write_text(
        "image,label,patient\n" + "".join(f"a.jpg,{name},#{name}\n" for name in names)
    )
    assert [case.label for case in load_cases(tmp_path / "m.csv")] == names


@pytest.mark.parametrize("wrapper", ["", "unzipped/"])
def test_class_folders_with_and_without_splits(tmp_path, wrapper):
    touch(
        tmp_path / "plain" / wrapper,
        "flat/10.jpg",
        "flat/2.jpg",
        "swollen/visit/3.png",
        "flat/Thumbs.db",
        "a.txt",
    )
    assert summary(tmp_path / "plain") == [
        ("2.jpg", "flat", None),
        ("10.jpg", "flat", None),
        ("3.png", "swollen", None),
    ]
    touch(
        tmp_path / "split" / wrapper,
        "Training/a/1.jpg",
        "Training/b/2.jpg",
        "valid/b/3.jpg",
        "test/a/4.jpg",
    )
    assert sorted(summary(tmp_path / "split")) == [
        ("1.jpg", "a", "train"),
        ("2.jpg", "b", "train"),
        ("3.jpg", "b", "val"),
        ("4.jpg", "a", "test"),
    ]


def test_a_picture_outside_the_class_folders_has_no_label(tmp_path):
    touch(tmp_path, "a/1.jpg", "b/2.jpg", "loose.jpg")
    with pytest.raises(OculiError, match=r"loose\.jpg: no label"):
        load_cases(tmp_path)
    assert summary(tmp_path, need_labels=False)[-1] == ("loose.jpg", None, None)


def test_a_folder_is_never_misread_for_its_spreadsheet(tmp_path):
    with pytest.raises(OculiError, match="no manifest and no pictures"):
        load_cases(tmp_path)
    touch(tmp_path, "images/1.jpg", "~$labels.xlsx")
    (tmp_path / "labels.csv").write_text("photo,label\nimages/1.jpg,a\n")
    with pytest.raises(OculiError, match=r"labels\.csv: no 'image' or 'volume' column"):
        load_cases(tmp_path)
    (tmp_path / "new.csv").write_text("image,label\nimages/1.jpg,b\n")
    assert summary(tmp_path) == [("1.jpg", "b", None)]
    (tmp_path / "old.csv").write_text("image,label\nimages/1.jpg,c\n")
    with pytest.raises(OculiError, match=r"several manifests: new\.csv, old\.csv"):
        load_cases(tmp_path)
