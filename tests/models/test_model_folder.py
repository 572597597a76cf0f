import json
import shutil

import numpy as np
import pytest

import oculi
from oculi.models.folder import BUNDLED
from oculi.models.spec import Calibration


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "disc-edema", tmp_path / "model")


def edit(folder, change):
    info = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    change(info)
    (folder / "model.json").write_text(json.dumps(info))


def test_the_id_follows_whatever_changes_answers(folder, predictor):
    edit(folder, lambda info: info.update(summary="Reworded."))
    assert oculi.load(folder).model_id == predictor.model_id
    edit(folder, lambda info: info["calibration"].update(temperature=3))
    assert oculi.load(folder).model_id != predictor.model_id


def test_a_class_marked_for_review_is_never_ok(folder, retina, predictor):
    assert "OCT or ultrasound" in predictor.spec.policy.always_review["pseudopapilledema"]
    edit(folder, lambda info: info["policy"]["always_review"].update(no_swelling="Ask again"))
    record = oculi.load(folder, threshold=0).predict(retina)
    assert (record.status, record.reason) == ("review", "Ask again")


def test_an_unfamiliar_case_goes_to_review(folder, retina):
    edit(folder, lambda info: info["calibration"].update(min_familiarity=0.9999))
    assert "Unlike" in oculi.load(folder).predict(retina).reason


def test_a_damaged_or_later_folder_is_refused(folder):
    (folder / "model.onnx").write_bytes((folder / "model.onnx").read_bytes()[:-1])
    with pytest.raises(oculi.OculiError, match="hash"):
        oculi.load(folder)
    edit(folder, lambda info: info.update(format_version=99))
    with pytest.raises(oculi.OculiError, match="upgrade"):
        oculi.load(folder)
    with pytest.raises(oculi.OculiError, match="disc-edema"):
        oculi.load("disc-oedema")


def test_the_bundled_models_fit_in_25_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.glob("*/*")) < 25e6


def test_odds_move_chance_only_among_the_classes_named():
    calibration = Calibration(odds={"b": 3, "c": 1})
    assert calibration.apply(np.log([0.6, 0.1, 0.3]), ["a", "b", "c"]) == pytest.approx(
        [0.6, 0.2, 0.2]
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda info: info["policy"].update(urgent=["oedema"]),
        lambda info: info["policy"]["always_review"].update(oedema="Ask again"),
        lambda info: info["calibration"].update(odds={"oedema": 2}),
    ],
)
def test_a_rule_for_a_misspelt_class_is_refused(folder, change):
    edit(folder, change)
    with pytest.raises(oculi.OculiError, match=r"'oedema'.*no_swelling, edema"):
        oculi.load(folder)


def test_nothing_is_routine_unless_it_is_named_harmless(folder, retina):
    edit(folder, lambda info: info["policy"].update(harmless=[]))
    record = oculi.load(folder, threshold=0.5).predict(retina)
    assert (record.status, record.triage) == ("ok", "review")


def test_a_model_is_not_run_with_another_locator_by_accident(folder):
    edit(folder, lambda info: info["locator"].update(name="ours", graph="0" * 64))
    with pytest.raises(oculi.OculiError, match="locator 'ours'"):
        oculi.load(folder)
    assert oculi.load(folder, locator="disc-locator").locator.spec.name == "disc-locator"
