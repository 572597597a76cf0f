"""What release 0.1.0 left on users' disks: see tests/released/write_training_run.py."""

import csv
import json
import shutil
import zlib

import lightning
import pytest
import safetensors.torch
import torch
from released.write_training_run import HERE, write_data

import oculi
from oculi.models.folder import open_model
from oculi.models.migrations import migrate
from oculi.networks.registry import build_network
from oculi.training.data.sources import collect_rows
from oculi.training.export.model_folder import load_network
from oculi.training.run import train
from oculi.training.settings import resolve_recipe


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


def read_history(run):
    with (run / "history.csv").open() as file:
        return [float(cell) for row in list(csv.reader(file))[1:] for cell in row]


def test_a_released_model_answers_and_is_never_routine(manifest):
    predictor = oculi.load(HERE / "finished")
    normal, edema = (predictor.predict(manifest.with_name(f"{number}.bmp")) for number in (0, 1))
    assert (normal.label, edema.label) == ("normal", "edema")
    assert edema.triage.value == "urgent"
    assert predictor.spec.policy.triage("ok", "normal").value == normal.triage.value == "review"
    assert load_network(open_model(HERE / "finished")).head.out_features == 2


def test_a_released_run_resumes_to_the_weights_that_the_release_reached(manifest, tmp_path):
    run = shutil.copytree(HERE / "interrupted", tmp_path / "run")
    recipe = resolve_recipe(HERE / "recipe.toml", {"repeat_spread": 2}, out=run)
    epochs = []
    watch = lightning.pytorch.callbacks.LambdaCallback(
        on_train_epoch_start=lambda trainer, _: epochs.append(trainer.current_epoch)
    )
    model = train(collect_rows(manifest, recipe), recipe, run, callbacks=[watch])

    assert epochs == [2, 3]
    assert read_history(run) == pytest.approx(read_history(HERE / "finished"), rel=0.02)
    actual, expected = (
        {
            name: weights
            for name, weights in safetensors.torch.load(each.read("weights.safetensors")).items()
            if weights.is_floating_point()
        }
        for each in (model, open_model(HERE / "finished"))
    )
    torch.testing.assert_close(actual, expected, atol=5e-3, rtol=1e-2)
    assert (model.spec.policy.harmless, model.spec.repeat_spread) == (["normal"], 2)


def test_a_run_begun_from_an_earlier_bundled_model_keeps_the_settings_it_inherited(tmp_path):
    run = shutil.copytree(HERE / "interrupted", tmp_path / "run")
    content = json.loads((run / "run.json").read_bytes())
    content["recipe"]["start_from"] = "disc-edema"
    (run / "run.json").write_text(json.dumps(content))
    recipe = resolve_recipe(None, {"seed": 7}, out=run)
    assert (recipe.preprocessing.size, recipe.schedule.epochs, recipe.seed) == (32, 4, 7)


def test_a_released_wha_net_on_its_paper_plan_computes_what_it_did():
    options = migrate({"format_version": 1, "architecture": "wha-net"})["options"]
    network = build_network("wha-net", classes=3, size=64, options=options).eval()
    for name, weights in network.named_parameters():
        waves = (torch.arange(weights.numel()) * 0.37 + zlib.crc32(name.encode()) % 97).sin()
        scale = 1.5 * weights[0].numel() ** -0.5 if weights.ndim > 1 else 1
        weights.data = waves.reshape(weights.shape) * scale
    image = (torch.arange(3 * 64 * 64) * 0.11).sin().reshape(1, 3, 64, 64)
    from_the_release = [-1.9369, -8.5365, 7.1060]
    assert network.double()(image.double())[0].tolist() == pytest.approx(from_the_release, abs=0.01)


def test_a_released_run_on_the_paper_plan_keeps_its_network(tmp_path):
    run = shutil.copytree(HERE / "interrupted", tmp_path / "run")
    content = json.loads((run / "run.json").read_bytes())
    given = {"architecture": "wha-net", "options": {"plan": "paper"}}
    content["recipe"] |= given | {"preprocessing": {}}
    (run / "run.json").write_text(json.dumps(content))
    assert resolve_recipe(None, given, out=run).options == {"plan": "mobilevit"}
    assert resolve_recipe(None, given).options == {"plan": "paper"}
