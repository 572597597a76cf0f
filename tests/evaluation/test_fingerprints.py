import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import Seen, describe_seen, take_fingerprint
from oculi.datasets.loading import load_cases

EDITS = {
    "saved again": lambda image: image,
    "smaller": lambda image: image.resize((image.width * 2 // 3, image.height * 2 // 3)),
    "larger": lambda image: image.resize((image.width * 2, image.height * 2)),
    "mirrored": ImageOps.mirror,
    "padded": lambda image: ImageOps.expand(image, (90, 7)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_recognised(edit, retina, cases, tmp_path):
    Image.fromarray(retina).save(tmp_path / "real.png")
    originals = [Case(tmp_path / "real.png"), *cases[:3]]
    seen = Seen(describe_seen(originals))
    for case in originals:
        EDITS[edit](Image.open(case.image)).save(tmp_path / "copy.jpg", quality=75)
        assert take_fingerprint(Case(tmp_path / "copy.jpg")) in seen


def test_other_eyes_are_not(cases):
    seen = Seen(describe_seen(cases[::2]))
    assert [take_fingerprint(case) in seen for case in cases] == [True, False] * 9


def test_other_hospitals_eyes_from_one_camera_are_not(real_data):
    photographs = [
        case for case in load_cases(real_data / "discs", need_labels=False) if case.site == "hrf"
    ]
    seen = Seen(describe_seen(photographs[::2]))
    assert not any(take_fingerprint(case) in seen for case in photographs[1::2])


def test_volumes_are_recognised_under_other_names(tmp_path):
    for name, scans in {"a": (b"1", b"2"), "other": (b"1", b"3")}.items():
        (tmp_path / name).mkdir()
        for index, content in enumerate(scans):
            (tmp_path / name / f"{index}.png").write_bytes(content)
    np.save(tmp_path / "a.npy", np.ones((2, 3, 4)))
    np.save(tmp_path / "other.npy", np.zeros((2, 3, 4)))
    seen = Seen(describe_seen([Case(volume=tmp_path / "a"), Case(volume=tmp_path / "a.npy")]))
    shutil.copy(tmp_path / "a.npy", tmp_path / "b.npy")
    (tmp_path / "a").rename(tmp_path / "b")
    (tmp_path / "b" / "0.png").rename(tmp_path / "b" / "000.png")
    (tmp_path / "b" / "Thumbs.db").write_bytes(b"added by Windows")
    found = [
        take_fingerprint(Case(volume=tmp_path / name)) in seen
        for name in ("b", "b.npy", "other", "other.npy")
    ]
    assert found == [True, True, False, False]


def test_missing_and_blank_files_match_nothing(tmp_path):
    Image.new("RGB", (50, 50)).save(tmp_path / "a.png")
    Image.new("RGB", (60, 60), "white").save(tmp_path / "b.png")
    seen = Seen(describe_seen([Case(tmp_path / "gone.jpg"), Case(tmp_path / "a.png")]))
    assert not any(
        take_fingerprint(Case(tmp_path / name)) in seen for name in ("gone.jpg", "b.png")
    )


def test_only_hashes_are_stored_and_not_even_their_order(cases):
    content = describe_seen(cases)
    stored = json.loads(content)
    assert stored.keys() == {"format_version", "digests", "patterns"}
    assert all(re.fullmatch("[0-9a-f]+", item) for item in stored["digests"] + stored["patterns"])
    assert content == describe_seen(cases[::-1])


def test_a_later_format_is_refused():
    with pytest.raises(OculiError, match="upgrade"):
        Seen(b'{"format_version": 99}')
