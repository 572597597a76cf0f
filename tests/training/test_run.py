import csv
import json
import subprocess
import sys
from dataclasses import replace

import lightning
import pytest
import torch
from commands import predict_records, run_oculi
from PIL import Image

import oculi
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph
from oculi.models.folder import open_model
from oculi.models.runtime import Network
from oculi.training.data.sources import collect_rows
from oculi.training.export.model_folder import load_network
from oculi.training.run import train
from oculi.training.settings import resolve_recipe

# One of timm's miniature networks, with dropout and batch norm, keeps these runs short.
TINY = """
architecture = "test_efficientnet"
preprocessing = { view = "whole", size = 32, normalization = "plain" }
augmentation = "paper"
schedule = { epochs = 4, batch_size = 8, samples_per_epoch = 64, learning_rate = 5e-3 }
mirror = false
"""


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, retina):
    folder = tmp_path_factory.mktemp("data")
    rows = [("image", "label", "patient", "cx", "cy", "width", "height")]
    for number in range(28):
        pixels = retina[200 + number : 440 + number, 25:265]
        Image.fromarray(pixels if number % 2 else pixels[..., ::-1]).save(folder / f"{number}.png")
        rows.append(
            (f"{number}.png", ("blue", "red")[number % 2], number, 87, 120 - number, 88, 88)
        )
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    (folder / "tiny.toml").write_text(TINY)
    return folder / "manifest.csv"


def tiny(manifest, **options):
    recipe = resolve_recipe(manifest.with_name("tiny.toml"), options)
    return collect_rows(manifest, recipe), recipe


@pytest.fixture(scope="module")
def model(manifest, tmp_path_factory):
    return train(*tiny(manifest), tmp_path_factory.mktemp("run"))


def test_the_exported_model_agrees_with_torch_from_file_to_probability(model, manifest):
    path = manifest.with_name("1.png")
    pixels = read_photograph(path).pixels
    image = model.spec.preprocessing.normalize(Square.covering(pixels).cut(pixels, 32))
    with torch.no_grad():
        logits = load_network(model)(torch.from_numpy(image)[None])[0]
    expected = (logits / model.spec.calibration.temperature).softmax(0).tolist()
    assert list(oculi.load(model.path).predict(path).probabilities.values()) == pytest.approx(
        expected, abs=1e-4
    )
    assert b"site-packages" not in model.read("model.onnx")


def test_a_run_killed_mid_epoch_ends_with_the_same_weights(model, manifest, tmp_path):
    program = f"""
import os, pathlib, lightning, torch
from oculi.training.run import train
from oculi.training.settings import resolve_recipe
from oculi.training.data.sources import collect_rows
class Kill(lightning.Callback):
    def on_train_batch_end(self, trainer, *_):
        if trainer.global_step == 20:
            os._exit(9)
torch.set_num_threads({torch.get_num_threads()})
manifest = pathlib.Path({str(manifest)!r})
recipe = resolve_recipe(manifest.with_name("tiny.toml"), {{}})
train(collect_rows(manifest, recipe), recipe, pathlib.Path({str(tmp_path)!r}), callbacks=[Kill()])
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    rows, recipe = tiny(manifest)
    with pytest.raises(oculi.OculiError, match="other settings"):
        train(rows, recipe.model_copy(update={"balance": 1}), tmp_path)
    with pytest.raises(oculi.OculiError, match="other data"):
        train(rows[1:], recipe, tmp_path)

    epochs = []
    watch = lightning.pytorch.callbacks.LambdaCallback(
        on_train_epoch_start=lambda t, _: epochs.append(t.current_epoch)
    )
    renamed = recipe.model_copy(update={"name": "other", "threshold": 0.5})
    resumed = train(rows, renamed, tmp_path, callbacks=[watch])
    assert epochs == [2, 3]
    assert resumed.read("weights.safetensors") == model.read("weights.safetensors")
    assert (tmp_path / "history.csv").read_text() == (model.path.parent / "history.csv").read_text()


def test_a_finished_run_is_never_overwritten(model, manifest):
    with pytest.raises(oculi.OculiError, match="finished run"):
        train(*tiny(manifest), model.path.parent)


def test_training_stops_once_patience_runs_out(manifest, tmp_path):
    class Worsen(lightning.Callback):
        def on_validation_batch_start(self, trainer, learner, batch, *_):
            if trainer.current_epoch:
                batch["label"] = 1 - batch["label"]

    model = train(
        *tiny(manifest, schedule={"epochs": 9, "patience": 2}), tmp_path, callbacks=[Worsen()]
    )
    assert model.spec.results["epoch"] == 1
    assert len((tmp_path / "history.csv").read_text().splitlines()) == 1 + 3


def test_a_student_learns_its_teachers_answers_and_not_the_labels(model, manifest, tmp_path):
    rows, recipe = tiny(manifest, teachers=[str(model.path)], schedule={"epochs": 10})
    other = {"red": "blue", "blue": "red"}
    rows = [
        replace(row, case=replace(row.case, label=other[row.case.label]))
        if row.case.split == "train"
        else row
        for row in rows
    ]
    student = oculi.load(train(rows, recipe, tmp_path / "student").path)
    assert [student.predict(manifest.with_name(f"{number}.png")).label for number in range(28)] == [
        "blue",
        "red",
    ] * 14
    with pytest.raises(OculiError, match="classes in order"):
        train(
            *tiny(manifest, teachers=[str(model.path)], classes=["red", "blue"]), tmp_path / "other"
        )


def test_two_processes_learn_the_task(manifest, tmp_path):
    options = [
        "--recipe",
        manifest.with_name("tiny.toml"),
        "--devices",
        2,
        "--epochs",
        10,
        "--out",
        tmp_path,
    ]
    assert "Epoch 1/10" in run_oculi("train", manifest, *options).stderr
    records = predict_records(manifest, "--model", tmp_path / "model")
    assert [record["label"] for record in records] == ["blue", "red"] * 14
    assert Image.open(tmp_path / "curves.png").width > 500


def test_folds_hold_each_patient_out_once(manifest, tmp_path):
    run_oculi(
        "train",
        manifest,
        "--recipe",
        manifest.with_name("tiny.toml"),
        "--folds",
        2,
        "--out",
        tmp_path,
    )

    def patients(run, *splits):
        return [
            case.patient
            for case in read_manifest(tmp_path / run / "splits.csv")
            if case.split in splits
        ]

    held_out = patients("fold-1-of-2", "test") + patients("fold-2-of-2", "test")
    assert sorted(held_out) == sorted(patients(".", "train", "val"))
    assert sum(
        fold["cases"] for fold in json.loads((tmp_path / "folds.json").read_text())["folds"]
    ) == len(held_out)
    with (tmp_path / "cross-validation" / "predictions.csv").open(encoding="utf-8") as file:
        pooled = list(csv.DictReader(file))
    for number in ("1", "2"):
        own = [row for row in pooled if row["fold"] == number]
        assert [row["patient"] for row in own] == patients(f"fold-{number}-of-2", "test")
        assert {row["model"] for row in own} == {
            oculi.load(tmp_path / f"fold-{number}-of-2").model_id
        }


def test_a_fine_tuned_locator_serves_predict_and_in_integers_agrees_with_torch(manifest, tmp_path):
    settings = {"int8": True, "schedule": {"epochs": 1, "batch_size": 8}}
    recipe = resolve_recipe(None, {"start_from": "disc-locator"} | settings)
    model = train(collect_rows(manifest, recipe), recipe, tmp_path)
    examination = oculi.load(model.path).examine(manifest.with_name("1.png"))
    assert examination.record.disc.distance(oculi.Disc(87, 119, 88, 88)) < 22

    assert b"QuantizeLinear" in model.read("model.onnx")
    pixels = examination.photograph.pixels
    square = Square.covering(pixels).cut(pixels, recipe.preprocessing.size)
    image = recipe.preprocessing.normalize(square)
    exact = load_network(model)(torch.from_numpy(image)[None]).detach().numpy().reshape(5, -1)
    rounded = Network(model)([{"image": image}])[0]["cells"].reshape(5, -1)
    best = exact[0].argmax()
    assert rounded[0, best] == pytest.approx(exact[0, best], abs=1)
    assert rounded[1:, best] == pytest.approx(exact[1:, best], abs=0.02)
    with pytest.raises(oculi.OculiError, match="Only a disc locator"):
        resolve_recipe(None, settings)


def test_every_unreadable_file_is_named_before_training(manifest, tmp_path):
    rows, recipe = tiny(manifest)
    rows = [row for row in rows if row.case.split != "test"]
    for row in rows[:2]:
        object.__setattr__(row.case, "image", tmp_path / f"cut-{row.case.patient}.png")
        row.case.image.write_bytes(manifest.with_name("0.png").read_bytes()[:900])
    with pytest.raises(oculi.OculiError, match=r"(?s)cut-.*truncated.*cut-.*truncated"):
        train(rows, recipe, tmp_path / "run")
    assert not (tmp_path / "run/checkpoint.ckpt").exists()


def test_fine_tuning_keeps_the_parents_preprocessing_but_gives_whole_pictures_their_blue():
    assert resolve_recipe(None, {}).preprocessing == open_model("disc-edema").spec.preprocessing
    whole = resolve_recipe(None, {"preprocessing": {"view": "whole", "size": None}}).preprocessing
    assert whole.view == "whole" and whole.normalization != "red-green"
