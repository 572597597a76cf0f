import csv

import numpy as np
import pytest
import torch
from PIL import Image

import oculi
from oculi.images.photograph import read_photograph
from oculi.inference.geometry import Square
from oculi.inference.model_folder import open_model
from oculi.training.calibration import fit_temperature
from oculi.training.export import load_network
from oculi.training.recipe import Recipe, read_recipe
from oculi.training.run import train

RECIPE = Recipe(
    options={"plan": "mobilenet"},
    preprocessing={"view": "whole", "size": 64},
    schedule={"epochs": 3, "batch_size": 8},
    mirror=False,
)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, retina):
    folder = tmp_path_factory.mktemp("data")
    rows = [("image", "label", "split", "cx", "cy", "width", "height")]
    for number in range(20):
        pixels = retina[200 + number : 440 + number, 20:260]
        Image.fromarray(pixels if number % 2 else pixels[..., ::-1]).save(folder / f"{number}.png")
        rows.append((f"{number}.png", "ab"[number % 2], "val" if number < 4 else "train", 92, 120 - number, 88, 88))
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def model(manifest, tmp_path_factory):
    return train(manifest, RECIPE, tmp_path_factory.mktemp("run"))


def test_the_exported_model_agrees_with_torch_from_file_to_probability(model, manifest):
    path = manifest.with_name("1.png")
    pixels = read_photograph(path).pixels
    image = model.info.preprocessing.normalize(Square.covering(pixels).cut(pixels, 64))
    with torch.no_grad():
        logits = load_network(model)(torch.from_numpy(image)[None]).logits[0]
    expected = (logits / model.info.calibration.temperature).softmax(0).tolist()
    assert list(oculi.load(model.path).predict(path).probabilities.values()) == pytest.approx(expected, abs=1e-4)
    assert b"site-packages" not in model.read("model.onnx")


def test_an_interrupted_run_ends_with_the_same_weights(model, manifest, tmp_path):
    def interrupt(epoch):
        if epoch["epoch"] == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(manifest, RECIPE, tmp_path, on_epoch=interrupt)
    with pytest.raises(oculi.OculiError, match="other settings"):
        train(manifest, RECIPE.model_copy(update={"seed": 1}), tmp_path)
    epochs = []
    resumed = train(manifest, RECIPE, tmp_path, on_epoch=epochs.append)
    assert [epoch["epoch"] for epoch in epochs] == [2, 3]
    assert resumed.read("weights.safetensors") == model.read("weights.safetensors")


def test_a_finished_run_is_never_overwritten(model, manifest):
    with pytest.raises(oculi.OculiError, match="finished run"):
        train(manifest, RECIPE, model.path.parent)


@pytest.mark.parametrize("name", ["disc-edema", "disc-locator"])
def test_bundled_models_match_their_recipes(name, pytestconfig):
    recipe, info = read_recipe(pytestconfig.rootpath / f"recipes/{name}.toml"), open_model(name).info
    for field in ("architecture", "options", "preprocessing", "policy"):
        assert getattr(recipe, field) == getattr(info, field)


def test_the_bundled_graph_agrees_with_its_torch_weights(predictor, retina):
    crop, model = retina[200:440, 25:265], open_model("disc-edema")
    examination = predictor.examine(crop)
    preprocessing = model.info.preprocessing
    image = torch.from_numpy(preprocessing.normalize(examination.region.cut(crop, preprocessing.size)))
    with torch.no_grad():
        logits = load_network(model)(torch.stack([image, image.flip(-1)])).logits.mean(0)
    expected = (logits / model.info.calibration.temperature).log_softmax(0)
    assert np.log(list(examination.record.probabilities.values())) == pytest.approx(expected.numpy(), abs=0.01)


def test_temperature_recovers_a_known_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(5000, 3)
    labels = torch.multinomial(logits.softmax(1), 1)[:, 0]
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.08)
