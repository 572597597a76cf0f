"""The bundled models on validation data. The test split is read only for the model cards."""

import math

from commands import predict_records

from oculi.datasets.manifest import read_manifest


def test_kim_accuracy_through_the_command(real_data):
    cases = [case for case in read_manifest(real_data / "kim/manifest.csv") if case.split == "val"]
    pairs = list(zip(cases, predict_records(*(case.image for case in cases)), strict=True))
    assert sum(case.label == record["label"] for case, record in pairs) / len(pairs) >= 0.93
    for case, record in pairs:
        if record["status"] == "ok":
            assert record["label"] != "pseudopapilledema"
            assert case.label != "edema" or record["label"] == "edema"


def test_disc_centres(real_data, predictor):
    cases = [
        case for case in read_manifest(real_data / "discs/manifest.csv") if case.split == "val"
    ]
    near = [
        bool(record.disc)
        and math.dist((record.disc.cx, record.disc.cy), (case.cx, case.cy))
        < (case.width or 125) / 4
        for case, record in zip(
            cases, predictor.predict_many(case.image for case in cases), strict=True
        )
    ]
    assert sum(near) >= len(near) - 1


def test_real_b_scans_are_ungradable(real_data, predictor):
    scans = sorted((real_data / "fundus-oct/bscan").iterdir())
    assert {record.status for record in predictor.predict_many(scans)} == {"ungradable"}
