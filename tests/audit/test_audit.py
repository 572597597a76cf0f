import itertools
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
from commands import run_oculi, without
from PIL import Image, ImageOps

from oculi.audit.findings import audit
from oculi.audit.shortcuts import measure_shortcut
from oculi.core.case import Case
from oculi.datasets.groups import group_positions
from oculi.datasets.manifest import read_manifest, write_manifest
from oculi.datasets.matching.same_eye import same_eye_groups
from oculi.datasets.samples.fundus import LOOKS, draw_fundus
from oculi.datasets.splits import assign_splits
from oculi.reports.audit import to_json, to_lines


def eye(seed):
    return draw_fundus(np.random.default_rng(seed), LOOKS["no_swelling"], size=420, is_right=False)[
        0
    ]


def revisit(pixels):
    """Another gaze, magnification and light."""
    motion = cv2.getRotationMatrix2D((230, 190), 7, 1.1)
    light = np.linspace(0.6, 1.1, pixels.shape[0])[:, None, None]
    return (
        (cv2.warpAffine(pixels, motion, pixels.shape[1::-1]) * light).clip(0, 255).astype(np.uint8)
    )


def save(folder, pictures):
    paths = [folder / f"{number}.jpg" for number in range(len(pictures))]
    for path, pixels in zip(paths, pictures, strict=True):
        Image.fromarray(pixels).save(path, quality=92)
    return paths


def test_one_eye_is_recognised_whole_cropped_mirrored_and_turned(tmp_path, retina):
    views = [retina, revisit(retina), retina[200:440, :240], retina[:, ::-1], np.rot90(retina)]
    paths = save(tmp_path, [*views, *map(eye, range(4))])
    assert same_eye_groups([*paths, tmp_path / "gone.jpg", tmp_path / "gone.jpg"]) == [
        [0, 1, 2, 3, 4]
    ]
    assert same_eye_groups([]) == same_eye_groups(paths[:1]) == []


def test_a_caption_and_a_dirty_lens_neither_join_eyes_nor_part_them(tmp_path):
    dirt = np.ones((420, 420), np.float32)
    for x, y in np.random.default_rng(0).integers(0, 420, (150, 2)).tolist():
        cv2.circle(dirt, (x, y), 2, 0.6, -1)

    def through_camera(pixels):
        pixels = (pixels * cv2.GaussianBlur(dirt, (0, 0), 1)[..., None]).astype(np.uint8)
        return cv2.putText(
            pixels, "CLINIC 2024-05", (50, 290), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2
        )

    pictures = [through_camera(pixels) for pixels in (*map(eye, range(12)), revisit(eye(0)))]
    assert same_eye_groups(save(tmp_path, pictures)) == [[0, 12]]


def test_with_no_patients_an_eye_stays_on_one_side(tmp_path):
    paths = save(tmp_path, [eye(0), eye(1), eye(2), revisit(eye(0))])
    cases = [Case(image=path, label="a", row=row) for row, path in enumerate(paths, 2)]
    result = assign_splits(cases, seed=0)
    assert (result[0].patient, result[0].split) == (result[3].patient, result[3].split)
    assert len({case.patient for case in result}) == len({case.split for case in result}) == 3
    given = [
        replace(case, split=split)
        for case, split in zip(cases, ("train", "train", "val", "test"), strict=True)
    ]
    assert [case.split for case in assign_splits(given, seed=0)] == [None, "train", "val", "test"]


def test_a_cue_that_only_recognises_patients_is_no_shortcut():
    random = np.random.default_rng(0)
    cases = [Case(label="ab"[number // 4 % 2], patient=str(number // 4)) for number in range(240)]
    personal = np.repeat(random.normal(size=(60, 3)), 4, axis=0)
    assert not measure_shortcut("colour", cases, personal).found
    assert measure_shortcut("colour", cases[:16], personal[:16]) is None


def test_the_command_finds_what_was_planted(tmp_path):
    pictures = [(eye(seed) * (1, 1 - 0.3 * (seed % 2), 1)).astype(np.uint8) for seed in range(20)]
    paths = save(tmp_path, [*pictures, revisit(pictures[0]), np.zeros((420, 420, 3), np.uint8)])
    hostile, mirrored, empty = (
        tmp_path / "<b>&.jpg",
        tmp_path / "mirrored.png",
        tmp_path / "empty.jpg",
    )
    shutil.copyfile(paths[1], hostile)
    ImageOps.mirror(Image.open(paths[2])).resize((350, 350)).save(mirrored)
    empty.touch()
    cases = [
        Case(path, label="ab"[n % 2], site="xy"[n % 2], split="train")
        for n, path in enumerate(paths)
    ]
    cases[20] = replace(cases[20], split="test")
    cases[2:6] = [
        replace(case, patient=patient) for case, patient in zip(cases[2:6], "pqrr", strict=True)
    ]
    cases[5] = replace(cases[5], split="val")
    cases += [Case(hostile, label="a"), Case(mirrored, patient="s"), Case(empty)]
    write_manifest(cases, tmp_path / "m.csv")

    text = run_oculi("audit", "m.csv", "--out", "out", cwd=tmp_path, status=1).stdout
    found = json.loads((tmp_path / "out/audit.json").read_text())
    assert found["duplicates"] == [["1.jpg", "<b>&.jpg"], ["2.jpg", "mirrored.png"]]
    assert found["same_eye"] == [["0.jpg", "20.jpg"], *found["duplicates"]]
    assert found["conflicts"] == [{"images": ["1.jpg", "<b>&.jpg"], "labels": ["b", "a"]}]
    assert [leak["images"] for leak in found["leaks"]] == [["0.jpg", "20.jpg"], ["4.jpg", "5.jpg"]]
    assert [group["patients"] for group in found["mixed_patients"]] == [["p", "s"]]
    assert "black" in {item["image"]: item["reason"] for item in found["ungradable"]}["21.jpg"]
    assert found["unreadable"] == [{"image": "empty.jpg", "reason": "The file is empty"}]
    assert {item["cue"]: item["found"] for item in found["shortcuts"]} == {
        "colour": True,
        "size": False,
        "site": True,
    }
    assert "0.jpg (train), 20.jpg (test)" in text
    page = (tmp_path / "out/audit.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/jpeg') == page.count("src=") >= 19
    assert "&lt;b&gt;&amp;.jpg" in page
    assert "<b>&.jpg" not in page


def test_an_unrelated_page_is_not_overwritten(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((8, 32, 32), np.uint8))
    (tmp_path / "m.csv").write_text("volume\na.npy\n")
    (tmp_path / "audit.html").write_text("The accountant's")
    refusal = run_oculi("audit", "m.csv", "--out", ".", cwd=tmp_path, status=2).stderr
    assert "audit.html" in refusal
    assert (tmp_path / "audit.html").read_text() == "The accountant's"


def test_volumes_are_checked_for_copies(tmp_path):
    for name, value in (("a", 1), ("b", 2), ("c", 1)):
        np.save(tmp_path / name, np.full((2, 2, 2), value))
    (tmp_path / "m.csv").write_text("volume,label\na.npy,x\nb.npy,x\nc.npy,y\n")
    found = json.loads(run_oculi("audit", "m.csv", "--format", "json", cwd=tmp_path).stdout)
    assert found["conflicts"] == [{"images": ["a.npy", "c.npy"], "labels": ["x", "y"]}]
    assert "[evaluate]" in run_oculi("audit", tmp_path, before=without("sklearn"), status=2).stderr


def test_volumes_are_read_and_sharing_one_makes_no_duplicate(tmp_path):
    save(tmp_path, [eye(0), eye(1)])
    scans = np.random.default_rng(0).integers(0, 256, (2, 4, 32, 32), np.uint8)
    np.save(tmp_path / "shared.npy", scans[0])
    np.save(tmp_path / "other.npy", scans[1])
    np.save(tmp_path / "blank.npy", 0 * scans[0])
    (tmp_path / "cut.npy").write_bytes((tmp_path / "other.npy").read_bytes()[:500])
    (tmp_path / "folder").mkdir()
    for number, scan in enumerate(scans[1]):
        Image.fromarray(scan).save(tmp_path / "folder" / f"{number}.png")
    rows = "0.jpg,shared.npy\n1.jpg,shared.npy\n,other.npy\n,folder\n,cut.npy\n,blank.npy\n"
    (tmp_path / "m.csv").write_text(f"image,volume\n{rows}")
    found = audit(tmp_path / "m.csv")
    assert found.duplicates == [[2, 3]]
    assert found.same_eye == [[0, 1], [2, 3]]
    assert list(found.unreadable) == [4]
    assert "cut.npy" in found.unreadable[4]
    assert "blank" in found.ungradable[5]


def test_a_column_that_looks_like_patient_ids_is_named_with_its_leaks(tmp_path):
    rows = [f"{row}.npy,S{row // 2},{'test' if row > 6 else 'train'}" for row in range(8)]
    (tmp_path / "m.csv").write_text("\n".join(["volume,Study ID,split", *rows]))
    found = audit(tmp_path / "m.csv")
    assert json.loads(to_json(found))["id_columns"] == ["study id"]
    assert '--column patient="study id"' in "".join(to_lines(found))
    told = audit(tmp_path / "m.csv", columns={"patient": "Study ID"})
    assert found.leaks == told.leaks == [[6, 7]]
    assert told.id_columns == []


def test_real_visits_are_joined_and_real_b_scans_are_not(real_data):
    cases = [case for case in read_manifest(real_data / "kim/manifest.csv") if case.split == "val"]
    cases = [case for case in cases if case.label != "no_swelling"]
    scans = sorted((real_data / "fundus-oct/bscan").iterdir())[:60]
    groups = same_eye_groups([*(case.image for case in cases), *scans])
    known, found = (
        {pair for group in each for pair in itertools.combinations(group, 2)}
        for each in (group_positions(case.columns["same_eye"] for case in cases), groups)
    )
    assert len(found & known) >= 0.9 * len(known) > 0
    assert all(
        second < len(cases) and cases[first].patient == cases[second].patient
        for first, second in found
    )
