"""Clinical history beside the picture, from training through each interface."""

import csv
import json
import threading
from contextlib import closing
from dataclasses import replace

import httpx
import numpy as np
import pydicom
import pytest
from dicom_files import patient_photograph, to_bytes
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

import oculi
from oculi.cli.main import app
from oculi.datasets.loading import load_cases
from oculi.models.clinical import NumberColumn, encode_history
from oculi.pacs.analysis import Analyser
from oculi.pacs.peers import Destination
from oculi.pacs.queue import Queue
from oculi.training.data.clinical import fit_clinical_columns
from oculi.training.data.sources import collect_rows
from oculi.training.settings import resolve_recipe
from oculi.training.starting_network import starting_network
from oculi.web.server import Server

RECIPE = """
architecture = "test_resnet"
preprocessing = { view = "whole", size = 32, normalization = "plain" }
augmentation = "none"
mirror = false
threshold = 0.6
schedule = { epochs = 3, batch_size = 16, samples_per_epoch = 640, learning_rate = 1e-2 }
"""
PALE = "1.png"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A pale picture is a sign in the old, and a red one in the young: neither tells it alone."""
    folder = tmp_path_factory.mktemp("clinical")
    rng = np.random.default_rng(0)
    rows = [("image", "label", "patient", "split", "Age", "Sex")]
    for number in range(96):
        is_pale = number % 2
        is_old = number // 2 % 2
        colour = (200, 170, 120) if is_pale else (150, 50, 30)
        pixels = rng.uniform(0.75, 1.25, (64, 64, 1)) * colour
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
        split = "train" if number < 56 else "val" if number < 72 else "test"
        age = "" if number == 0 else rng.integers(20, 35) + 45 * is_old
        label = "sign" if is_pale == is_old else "normal"
        rows.append((f"{number}.png", label, number, split, age, rng.choice(["F", "male", ""])))
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    """Trained as a notebook would, inside a SLURM job that has two tasks."""
    out = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        slurm = {"NTASKS": "2", "JOB_NAME": "study", "PROCID": "0", "LOCALID": "0", "NODEID": "0"}
        for name, value in slurm.items():
            patch.setenv(f"SLURM_{name}", value)
        return oculi.train(str(data), out, recipe=data / "recipe.toml", clinical=["Age", "sex"])


@pytest.fixture(scope="module")
def reader(model):
    return oculi.load(model)


def test_a_label_that_needs_picture_and_history_is_learnt(reader, data):
    cases = [case for case in load_cases(data) if case.split == "test"]

    def accuracy(cases):
        records = reader.predict_many(cases)
        return np.mean([a.label == b.label for a, b in zip(records, cases, strict=True)])

    assert accuracy(cases) > 0.95
    assert accuracy([replace(case, columns={"age": "", "sex": ""}) for case in cases]) < 0.7
    assert accuracy([replace(case, image=data / PALE) for case in cases]) < 0.7


@pytest.mark.parametrize(
    ("history", "status", "reason"),
    [
        ({"age": 70, "sex": None}, "ok", ""),
        ({"Age": " 70,5 ", "SEX": "Female"}, "ok", ""),
        ({"age": 70}, "review", "No sex was given"),
        ({"age": 700, "sex": "M"}, "review", "The age was not used"),
        ({"age": 70, "sex": "2"}, "review", "one of female, male"),
        ({"age": "seventy", "sex": "M"}, "error", "The age is not a number"),
    ],
)
def test_a_missing_value_is_allowed_and_a_doubtful_one_is_named(
    reader, data, history, status, reason
):
    record = reader.predict(data / PALE, clinical=history)
    assert record.status == status and reason in (record.reason or "")


def test_a_missing_number_differs_from_an_average_one():
    age = NumberColumn(name="age", mean=50, spread=10, lowest=20, highest=80)
    encoded = [
        encode_history([age], {"age": cell}).features.tolist() for cell in ("50", "NA", "60")
    ]
    assert encoded == [[1, 0], [0, 0], [1, 1]]


def test_history_that_the_model_does_not_read_is_refused(reader, predictor, data):
    with pytest.raises(oculi.OculiError, match=r"'agee'\. It reads: age, sex"):
        reader.predict(data / PALE, clinical={"agee": 70})
    with pytest.raises(oculi.OculiError, match="reads only pictures"):
        predictor.predict(data / PALE, clinical={"age": 70})


def test_the_command_takes_a_history_and_answers_anew_when_it_changes(model, data, tmp_path):
    def label(age):
        arguments = ["predict", data / PALE, "--model", model, "--out", tmp_path]
        history = ["--clinical", f"age={age}", "--clinical", "sex=", "--format", "jsonl"]
        result = CliRunner().invoke(app, [*map(str, arguments), *history])
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout)["label"]

    assert [label(70), label(25)] == ["sign", "normal"]


@pytest.fixture(scope="module")
def url(reader):
    server = Server(reader, host="127.0.0.1", port=0)
    thread = threading.Thread(target=server.start, daemon=True)
    thread.start()
    yield server.url
    server.should_exit = server.force_exit = True
    thread.join(60)


def test_the_api_takes_a_history_as_json(url, data):
    def post(**history):
        files = {"image": (data / PALE).read_bytes()}
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            return client.post("/v1/predict", files=files, data={"clinical": json.dumps(history)})

    assert [post(age=age, sex=None).json()["label"] for age in (70, "25")] == ["sign", "normal"]
    assert post(agee=70).status_code == post(age=[70]).status_code == 400


def test_the_page_asks_for_the_history_and_answers_again(url, data, browser):
    with closing(browser.new_page()) as page:
        page.goto(url)
        page.set_input_files("#files", data / PALE)
        expect(page.locator(".card .reasons")).to_contain_text("No age was given", timeout=60_000)
        for age, label in (("25", "normal"), ("70", "sign")):
            page.get_by_role("button", name="Clinical history").click()
            page.get_by_label("Age", exact=True).fill(age)
            page.locator("#history select").select_option("female")
            page.locator("#history .primary").click()
            expect(page.locator(".card .headline")).to_contain_text(label, timeout=60_000)
        expect(page.locator(".card .reasons")).to_be_hidden()


def test_the_dicom_node_takes_age_and_sex_from_the_images_tags(reader, data, tmp_path):
    pixels = np.asarray(Image.open(data / PALE))
    with closing(Queue(tmp_path, Destination("ARCHIVE", "127.0.0.1", 104))) as queue:
        for age, label in (("070Y", "sign"), ("025Y", "normal")):
            image = patient_photograph(pixels, PatientID=age, PatientAge=age, PatientSex="F")
            name = queue.add_image(to_bytes(image))
            Analyser(queue, reader).analyse_next()
            assert label in pydicom.dcmread(queue.result_path(name, "overlay")).ImageComments


def test_fine_tuning_keeps_the_columns_and_describes_them_anew(model, data):
    recipe = resolve_recipe(None, {"start_from": str(model)})
    rows = [row for row in collect_rows(data, recipe) if row.case.label == "sign"]
    fitted = fit_clinical_columns(recipe, rows)
    assert [column.name for column in fitted.preprocessing.clinical] == ["age", "sex"]
    assert not starting_network(fitted, ["a", "b", "c"]).clinical_head.mix.weight.any()


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("aeg", "no column 'aeg'.*age, sex"),
        ("label", "holds the label"),
        ("image", "56 different values"),
        ("age", "holds numbers, but not in row 7"),
    ],
)
def test_a_column_that_cannot_be_an_input_is_refused(data, column, message):
    recipe = resolve_recipe(data / "recipe.toml", {"clinical": [column]})
    rows = collect_rows(data, recipe)
    rows[5].case.columns["age"] = "6O"
    with pytest.raises(oculi.OculiError, match=message):
        fit_clinical_columns(recipe, rows)
