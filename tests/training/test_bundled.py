import numpy as np
import pytest
import torch

from oculi.models.folder import open_model
from oculi.training.export.calibration import fit_temperature
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import read_recipe
from oculi.training.rules import choose_policy
from oculi.training.settings import resolve_recipe


@pytest.mark.parametrize("name", ["disc-edema", "disc-locator"])
def test_bundled_models_match_their_recipes(name, pytestconfig):
    recipe, info = (
        read_recipe(pytestconfig.rootpath / f"recipes/{name}.toml"),
        open_model(name).spec,
    )
    for field in ("architecture", "options", "preprocessing"):
        assert getattr(recipe, field) == getattr(info, field)
    without_parent = recipe.model_copy(update={"start_from": None})
    assert choose_policy(without_parent, info.classes) == info.policy
    assert recipe.odds == info.calibration.odds
    assert recipe.quality == info.quality
    assert recipe.screening == info.calibration.screening.model_copy(update={"temperature": 1})


def test_the_bundled_graph_agrees_with_its_torch_weights(predictor, retina):
    crop, model = retina[200:440, 25:265], open_model("disc-edema")
    examination = predictor.examine(crop)
    preprocessing = model.spec.preprocessing
    image = torch.from_numpy(
        preprocessing.normalize(examination.region.cut(crop, preprocessing.size))
    )
    with torch.no_grad():
        logits = load_network(model)(image[None])[0]
    calibration = model.spec.calibration
    flat, edema, pseudo = (logits / calibration.temperature).softmax(0).tolist()
    screening = calibration.screening
    raised_odds = screening.odds * ((edema + pseudo) / flat) ** (1 / screening.temperature)
    kinds = np.array([edema, pseudo]) * [calibration.odds[name] for name in model.spec.classes[1:]]
    expected = np.array([1, *raised_odds * kinds / kinds.sum()]) / (1 + raised_odds)
    actual = list(examination.record.probabilities.values())
    assert actual == pytest.approx(expected, rel=0.01, abs=1e-6)


def test_fine_tuning_keeps_the_limits_for_clearing():
    spec = open_model("disc-edema").spec
    recipe = resolve_recipe(None, {})
    assert recipe.screening.clear_below == spec.calibration.screening.clear_below < 1
    assert recipe.quality == spec.quality


def test_temperature_recovers_a_known_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(5000, 3)
    labels = torch.multinomial(logits.softmax(1), 1)[:, 0]
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.08)


def test_fine_tuning_keeps_the_limit_for_clearing_but_not_odds_that_favour_harmless():
    parent = open_model("disc-edema").spec.calibration.screening
    screening = resolve_recipe(None, {}).screening
    assert (screening.clear_below, screening.odds) == (parent.clear_below, 1)
