"""Training on discs: the crops, the rows with no disc, and the locator that goes with the model."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import oculi
from oculi.cli.main import app
from oculi.core.case import Case
from oculi.datasets.manifest import write_manifest
from oculi.models.folder import BUNDLED, open_model
from oculi.pipeline.request import Request
from oculi.training.data.preparation import RowPreparer
from oculi.training.data.sources import Row, collect_rows
from oculi.training.data.store import Store
from oculi.training.recipe import DataSource
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

TINY = """
architecture = "test_resnet"
preprocessing = { size = 32 }
augmentation = "none"
mirror = false
schedule = { epochs = 1, batch_size = 4 }
"""
NO_DISC = 2


@pytest.fixture(scope="module")
def data(tmp_path_factory, retina):
    """Ten photographs, one of which shows only the far side of the retina."""
    folder = tmp_path_factory.mktemp("discs")
    cases = []
    for number in range(10):
        pixels = retina[250:550, 330:630] if number == NO_DISC else retina[number:]
        Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=95)
        label = ("Normal", "ODE", "PPE")[number % 3]
        split = "train" if number < 7 else "val"
        cases.append(Case(folder / f"{number}.jpg", label=label, patient=f"p{number}", split=split))
    write_manifest(cases, folder / "manifest.csv")
    (folder / "tiny.toml").write_text(TINY)
    return folder


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    """The folder of a run whose locator has since been deleted, and what the command printed."""
    folder = tmp_path_factory.mktemp("run")
    locator = shutil.copytree(BUNDLED / "disc-locator", folder / "own-locator")
    spec = locator / "model.json"
    spec.write_text(spec.read_text().replace('"name": "disc-locator"', '"name": "own"'))
    (folder / "recipe.toml").write_text(f"{TINY}locator = '{locator}'")
    arguments = ["train", data, "--recipe", folder / "recipe.toml", "--out", folder / "run"]
    result = CliRunner().invoke(app, [*map(str, arguments), "--urgent", "ode", "--urgent", "ppe"])
    assert result.exit_code == 0, result.exception
    shutil.rmtree(locator)
    return folder / "run", result.stderr


def test_the_policy_is_printed_before_training_and_kept_in_the_model(run):
    folder, printed = run
    assert printed.index("Normal: harmless") < printed.index("PPE: urgent") < printed.index("Epoch")
    policy = open_model(folder).spec.policy
    assert (policy.harmless, policy.urgent) == (["Normal"], ["ODE", "PPE"])


def test_imagenet_weights_are_offered_to_a_small_set_that_starts_from_scratch(run):
    assert "7 cases are few" in run[1] and "add --pretrained" in run[1]


def test_a_row_with_no_disc_is_left_out_and_named(run):
    folder, printed = run
    [line] = [line for line in printed.splitlines() if "Left out" in line]
    assert "no optic disc" in line and line.endswith(f"{NO_DISC}.jpg")
    with (folder / "splits.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [number for number, row in enumerate(rows) if not row["split"]] == [NO_DISC]
    assert [number for number, row in enumerate(rows) if row["left_out"]] == [NO_DISC]
    assert open_model(folder).spec.data[0].cases == 9


def test_a_model_carries_its_locator_and_passes_it_on(run):
    folder, _ = run
    assert oculi.load(folder).locator.spec.name == open_model(folder).spec.locator.name == "own"
    child = resolve_recipe(None, {"start_from": str(folder)})
    assert open_model(child.locator).spec.name == "own"


def test_a_class_whose_every_picture_is_left_out_stops_the_run(data, tmp_path):
    recipe = resolve_recipe(data / "tiny.toml", {})
    rows = [row for row in collect_rows(data, recipe) if row.case.image.name != "5.jpg"]
    with pytest.raises(oculi.OculiError, match="Every training picture of 'PPE' was left out"):
        train(rows, recipe, tmp_path)


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"odds": {"ODE": 2, "PEP": 1}}, "odds"),
        ({"policy": {"urgent": ["PEP"]}}, "policy.urgent"),
        ({"policy": {"always_review": {"PEP": "Why"}}}, "policy.always_review"),
    ],
)
def test_a_misspelt_class_is_refused_before_any_work(data, tmp_path, options, key):
    recipe = resolve_recipe(data / "tiny.toml", options)
    with pytest.raises(oculi.OculiError, match=f"{key} names 'PEP'.*Normal, ODE, PPE"):
        train(collect_rows(data, recipe), recipe, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_training_and_prediction_cut_the_same_crop(predictor, retina, tmp_path):
    pictures = {
        "large.jpg": Image.fromarray(retina).resize((2400, 2400)),  # is read at a reduced scale
        "padded.png": Image.fromarray(np.pad(retina, ((20, 90), (200, 40), (0, 0)))),
        "crop.png": Image.fromarray(retina[200:440, 25:265]),
    }
    for name, picture in pictures.items():
        picture.save(tmp_path / name)
    rows = [Row(Case(tmp_path / name), DataSource()) for name in pictures]
    store = Store(tmp_path / "cache")
    store.fill(RowPreparer(resolve_recipe(None, {})).prepare(rows))
    for number, row in enumerate(rows):
        [prepared] = predictor.preparer.prepare([Request.of(row.case)])
        np.testing.assert_array_equal(store.square(number), prepared.views[0].square)
