import numpy as np
import pytest
import torch

from oculi.models.folder import open_model
from oculi.training.export.calibration import fit_temperature
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import read_recipe
from oculi.training.rules import choose_policy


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


def test_the_bundled_graph_agrees_with_its_torch_weights(predictor, retina):
    crop, model = retina[200:440, 25:265], open_model("disc-edema")
    examination = predictor.examine(crop)
    preprocessing = model.spec.preprocessing
    image = torch.from_numpy(
        preprocessing.normalize(examination.region.cut(crop, preprocessing.size))
    )
    with torch.no_grad():
        logits = load_network(model)(torch.stack([image, image.flip(-1)])).mean(0)
    calibration = model.spec.calibration
    flat, edema, pseudo = (logits / calibration.temperature).softmax(0)
    weighted = torch.tensor(
        [edema * calibration.odds["edema"], pseudo * calibration.odds["pseudopapilledema"]]
    )
    expected = torch.tensor([flat, *(1 - flat) * weighted / weighted.sum()]).log()
    assert np.log(list(examination.record.probabilities.values())) == pytest.approx(
        expected.numpy(), abs=0.01
    )


def test_temperature_recovers_a_known_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(5000, 3)
    labels = torch.multinomial(logits.softmax(1), 1)[:, 0]
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.08)
