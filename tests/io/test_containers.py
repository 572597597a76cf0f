"""A ZIP file and a DICOMDIR are read like folders."""

import csv
import io
import os
import zipfile

import numpy as np
import pytest
from commands import predict_records
from dicom_files import patient_photograph, to_bytes
from picture_files import difference, saved, zipped
from pydicom.fileset import FileSet

from oculi.core.errors import UnreadableError
from oculi.io import archives
from oculi.io.discovery import find_pictures, is_clutter, unpack
from oculi.io.files import exists, open_file
from oculi.io.photograph import read_photograph

PIXELS = np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8)
PICTURE = saved(PIXELS, "PNG")


def names(container, root):
    return [path.relative_to(root).as_posix() for path in find_pictures(container)]


def test_a_zip_gives_what_its_unpacked_folder_gives(tmp_path):
    members = dict.fromkeys(["a/10.png", "a/2.png", "눈 é.PNG", "b/IM1", "b/scan.txt"], PICTURE)
    clutter = [
        "notes.txt",
        "a/Thumbs.db",
        "__MACOSX/a/._2.png",
        "out/oculi-results.db",
        "out/1.jpg",
    ]
    (tmp_path / "x.zip").write_bytes(zipped(members | dict.fromkeys(clutter, b"x")))
    zipfile.ZipFile(tmp_path / "x.zip").extractall(tmp_path / "x")
    assert names(tmp_path / "x.zip", tmp_path / "x.zip") == names(tmp_path / "x", tmp_path / "x")
    assert [difference(path, PIXELS) for path in find_pictures(tmp_path)] == [0] * 10
    assert [is_clutter(name, b"x") for name in clutter[:3]] == [True] * 3
    assert not is_clutter("scan.txt", PICTURE)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_names_stay_inside_and_lose_no_member(tmp_path):
    odd = ["../up.png", "/root.png", "C:\\win\\a.png", "twice.png", "twice.png", "twice (2).png"]
    (tmp_path / "x.zip").write_bytes(zipped([(name, f"{n}") for n, name in enumerate(odd)]))
    paths = list(find_pictures(tmp_path))
    assert all(path.resolve().is_relative_to(tmp_path / "x.zip") for path in paths)
    assert sorted(open_file(path).read() for path in paths) == [b"%d" % n for n in range(6)]


def test_zips_are_entered_three_deep(tmp_path):
    content = zipped({"d.png": PICTURE, "e.png": PICTURE})
    for name in "cba":
        content = zipped({f"{name}.png": PICTURE, "z.zip": content})
    (tmp_path / "x.zip").write_bytes(content)
    *read, too_deep = find_pictures(tmp_path)
    assert [difference(path, PIXELS) for path in read] == [0] * 3
    assert exists(read[-1])
    assert not exists(read[-1].with_name("no.png"))
    with pytest.raises(UnreadableError, match="ZIP"):
        read_photograph(too_deep)


def test_a_changed_zip_is_read_anew(tmp_path):
    for pixels in (PIXELS, PIXELS[:8]):
        (tmp_path / "x.zip").write_bytes(zipped({"a.png": saved(pixels, "PNG")}))
        assert difference(tmp_path / "x.zip/a.png", pixels) == 0


def test_one_record_answers_for_one_member_only():
    assert difference(zipped({"a.png": PICTURE, "read me.txt": b"x"}), PIXELS) == 0
    with pytest.raises(UnreadableError, match="several files"):
        read_photograph(zipped({"a.png": PICTURE, "b.png": PICTURE}))


def test_a_bomb_gets_its_own_error_and_spoils_no_other_member():
    content = zipped({"a.png": PICTURE, "bomb.png": bytes(archives.HARMLESS_BYTES + 1)})
    good, bomb = (read for _, read in unpack(io.BytesIO(content)))
    assert good() == PICTURE
    with pytest.raises(UnreadableError, match="200 times"):
        bomb()


def test_many_small_bombs_and_too_many_members(monkeypatch):
    monkeypatch.setattr(archives, "HARMLESS_BYTES", 2**20)
    with pytest.raises(UnreadableError, match="200 times"):
        unpack(io.BytesIO(zipped({f"{n}.png": bytes(2**19) for n in range(4)})))
    monkeypatch.setattr(archives, "MOST_MEMBERS", 3)
    with pytest.raises(UnreadableError, match="more than 3 files"):
        unpack(io.BytesIO(zipped({f"{n}.png": PICTURE for n in range(4)})))


def test_a_zip_that_cannot_be_read_says_why(tmp_path):
    locked = bytearray(zipped({"a.png": PICTURE}))
    locked[locked.rindex(b"PK\1\2") + 8] |= 1
    for content, cause in [
        (locked, "password"),
        (zipped({"a.png": PICTURE}, zipfile.ZIP_BZIP2), "not Deflate"),
        (zipped({"a.png": PICTURE})[:-30], "ZIP file is truncated"),
    ]:
        (tmp_path / "x.zip").write_bytes(content)
        [path] = find_pictures(tmp_path)
        with pytest.raises(UnreadableError, match=cause):
            read_photograph(path)


def test_members_are_graded_with_their_results_and_graded_again_if_changed(tmp_path, retina):
    def run(**members):
        (tmp_path / "export.zip").write_bytes(zipped(members))
        return predict_records("export.zip", "--out", "out", "--dicom", cwd=tmp_path)

    dicom = to_bytes(patient_photograph(retina))
    first = run(IM1=dicom, IM2=saved(retina, "JPEG", quality=95))
    assert [record["input"] for record in first] == ["export.zip/IM1", "export.zip/IM2"]
    assert first[0]["patient"] == "MRN-4711"
    assert list((tmp_path / "out/dicom").rglob("*.dcm"))
    with (tmp_path / "out/results.csv").open(encoding="utf-8-sig") as table:
        assert all((tmp_path / "out" / row["overlay"]).is_file() for row in csv.DictReader(table))
    assert run(IM1=dicom, IM2=saved(retina // 30, "JPEG"))[1]["status"] == "ungradable"


def test_a_dicomdir_lists_its_images_in_any_case_and_misses_none(tmp_path):
    disc = FileSet()
    for number in range(3):
        disc.add(patient_photograph(PIXELS, SeriesNumber=1, InstanceNumber=number))
    disc.write(tmp_path)
    (tmp_path / "VIEWER.EXE").write_bytes(b"MZ")
    (tmp_path / "PT000000").rename(tmp_path / "pt000000")
    paths = list(find_pictures(tmp_path / "DICOMDIR"))
    assert [difference(path, PIXELS) for path in paths] == [0] * 3
    paths[0].unlink()
    assert len(list(find_pictures(tmp_path / "DICOMDIR"))) == 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_passed_over_and_never_opened(tmp_path):
    (tmp_path / "a.png").write_bytes(PICTURE)
    for name in ("pipe.jpg", "pipe.txt", "pipe.zip"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "link.jpg").symlink_to(tmp_path / "pipe.jpg")
    assert names(tmp_path, tmp_path) == ["a.png"]
    with pytest.raises(UnreadableError, match="pipe"):
        read_photograph(tmp_path / "pipe.jpg")
