from collections import Counter

import numpy as np
import pytest

from oculi.core.disc import Disc
from oculi.core.errors import OculiError
from oculi.datasets.loading import load_cases
from oculi.datasets.samples.sets import write_samples
from oculi.io.photograph import read_photograph


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


def test_every_photograph_is_gradable_with_its_disc_where_the_sheet_says(samples, predictor):
    cases = load_cases(samples / "fundus" / "labels.xlsx")
    assert Counter(case.label for case in cases) == dict.fromkeys(predictor.spec.classes, 32)
    for case, record in zip(
        cases, predictor.predict_many(case.image for case in cases), strict=True
    ):
        assert record.status in ("ok", "review"), record
        assert (
            record.disc.distance(Disc(case.cx, case.cy, case.width, case.height)) < case.width / 3
        )
    assert predictor.predict(samples / "photograph.dcm").label


def test_the_paired_label_follows_from_both_inputs_and_from_neither_alone(samples):
    cases = load_cases(samples / "paired")
    spots = [(read_photograph(case.image).pixels[..., 1] > 170).sum() > 600 for case in cases]
    pockets = [np.load(case.volume)[7:9, 22:26, 18:22].mean() < 60 for case in cases]
    assert [case.label == "agree" for case in cases] == [
        a == b for a, b in zip(spots, pockets, strict=True)
    ]
    for signs in (spots, pockets):
        counts = Counter(
            (case.split, sign, case.label) for case, sign in zip(cases, signs, strict=True)
        )
        assert all(
            count == counts[split, sign, "agree"] for (split, sign, _), count in counts.items()
        )
        assert len(counts) == 12
    assert {case.columns["synthetic"] for case in cases} == {"yes"}


def test_nothing_is_written_over(tmp_path):
    (tmp_path / "fundus").mkdir()
    with pytest.raises(OculiError, match="Choose another folder"):
        write_samples(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["fundus"]
