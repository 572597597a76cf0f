"""What the bundled recipe adds: row rules, a teacher stage, obstacles and the fitted limits."""

import csv

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.special import expit, logit

import oculi
from oculi.core.disc import Disc
from oculi.models.spec import Obstacle, Screening
from oculi.networks.wha_net import WHANet
from oculi.training import run
from oculi.training.data.augmentation.obstacles import obscure
from oculi.training.data.augmentation.retouching import engorge_disc
from oculi.training.data.sources import collect_rows
from oculi.training.data.store import Store
from oculi.training.export.calibration import fit_temperatures
from oculi.training.export.quality_limits import DOUBTED_RISK, REFUSED_RISK, fit_detail_limits
from oculi.training.settings import resolve_recipe
from oculi.training.tasks.classification import ClassificationTask
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.screening import lost_detail

DISC = Disc(64, 64, 58, 58)

RECIPE = """
architecture = "test_resnet"
preprocessing = { view = "whole", size = 32, normalization = "plain" }
augmentation = "none"
mirror = false
schedule = { epochs = 3, batch_size = 8, samples_per_epoch = 96, learning_rate = 5e-3 }

[[teachers]]
architecture = "test_efficientnet"
schedule = { epochs = 4, batch_size = 8, samples_per_epoch = 64, learning_rate = 5e-3 }

[[data]]
manifest = "manifest.csv"
label = "red"
rules = [{ where.findings = "unsure|odd", weight = 3 }, { where.findings = "cold", label = "blue" }]
"""


@pytest.fixture(scope="module")
def crop(retina):
    return cv2.resize(retina[224:416, 16:208], (128, 128), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def data(tmp_path_factory, retina):
    """Only rules label these rows. Every third is left to the teacher."""
    folder = tmp_path_factory.mktemp("rules")
    rows = [("image", "patient", "findings", "split")]
    for number in range(24):
        pixels = retina[200 + number : 440 + number, 25:265]
        Image.fromarray(pixels if number % 2 else pixels[..., ::-1]).save(folder / f"{number}.png")
        findings = ("cold", "warm")[number % 2] + ", unsure" * (number % 3 == 0)
        rows.append((f"{number}.png", number, findings, "train" if number < 18 else "val"))
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


def test_the_first_matching_rule_sets_a_rows_label_and_weight(data):
    rows = collect_rows(data, resolve_recipe(data / "recipe.toml", {}))
    seen = [(row.case.label, row.source.weight) for row in rows[:4]]
    assert seen == [(None, 3), ("red", 1), ("blue", 1), (None, 3)]


def test_unlabelled_rows_are_drawn_only_for_a_student_and_never_validated(data, tmp_path):
    student = resolve_recipe(data / "recipe.toml", {})
    rows = collect_rows(data, student)
    for recipe, expected in ((student, True), (student.teacher_stages[0], False)):
        task = ClassificationTask(recipe, rows, Store(tmp_path))
        rng = np.random.default_rng(0)
        assert any(rows[task.draw(rng)].case.label is None for _ in range(50)) == expected
        assert all(rows[index].case.label for index in task.val)


def test_a_later_stage_shares_the_data_and_may_doubt_a_look_alike(data, tmp_path):
    first = RECIPE.replace('label = "blue"', 'label = "blue", or_label = "red"')
    (tmp_path / "first.toml").write_text(first)
    (tmp_path / "second.toml").write_text('extends = "first.toml"\ndoubt = 0.25')
    for stage, expected in (("first", 0), ("second", 0.25)):
        recipe = resolve_recipe(tmp_path / f"{stage}.toml", {})
        task = ClassificationTask(recipe, collect_rows(data, recipe), Store(tmp_path))
        rng = np.random.default_rng(0)
        labels = [task.facts(2, rng, augment=True)["label"] for _ in range(1000)]
        assert np.mean(labels) == pytest.approx(expected, abs=0.04)
        assert task.classes[task.facts(2, rng, augment=False)["label"]] == "blue"


def test_a_train_only_set_gives_up_no_row(data):
    recipe = resolve_recipe(data / "recipe.toml", {})
    recipe.data[0].train_only = True
    assert {row.case.split for row in collect_rows(data, recipe)} == {"train"}


def test_a_set_that_is_left_out_is_never_opened(data):
    recipe = resolve_recipe(data / "recipe.toml", {"leave_out": ["absent.csv"]})
    with pytest.raises(oculi.OculiError, match=r"'absent.csv' cannot be left out"):
        collect_rows(data, recipe)
    recipe.data.append(recipe.data[0].model_copy(update={"manifest": "absent.csv"}))
    assert len(collect_rows(data, recipe)) == 24
    recipe.leave_out.append("manifest.csv")
    with pytest.raises(oculi.OculiError, match="All of the recipe's data is left out"):
        collect_rows(data, recipe)


def test_labels_count_by_their_share_except_for_blends_and_unlabelled_rows(data, tmp_path):
    recipe = resolve_recipe(data / "recipe.toml", {"label_share": 0.25})
    teacher = Teacher(ClassificationTask(recipe, collect_rows(data, recipe), Store(tmp_path)))
    teacher.networks.append(torch.nn.Flatten())
    logits = torch.tensor([0.8, 0.2]).log()
    batch = {"image": logits.expand(5, 2)[..., None, None], "label": torch.tensor([1, 0, 1, -1, 1])}
    losses = teacher.losses(torch.nn.Flatten(), batch)  # the student agrees with the teacher
    assert losses.numpy() == pytest.approx(-0.25 * np.log([1, 0.8, 0.2, 1, 0.2]), abs=1e-5)


def test_one_run_trains_its_teacher_and_then_the_student(data, tmp_path, monkeypatch):
    blank_network = run.blank_network  # the teacher starts from nothing, since tests are offline
    monkeypatch.setattr(
        run, "blank_network", lambda recipe, count, **_: blank_network(recipe, count)
    )
    recipe = resolve_recipe(data / "recipe.toml", {})
    student = oculi.load(run.train(collect_rows(data, recipe), recipe, tmp_path).path)
    assert (tmp_path / "teacher-1/history.csv").exists()
    labels = [student.predict(data / f"{number}.png").label for number in range(24)]
    assert labels == ["blue", "red"] * 12


@pytest.mark.parametrize("obstacle", Obstacle)
def test_each_obstacle_runs_from_mild_to_ruinous_and_keeps_the_border(crop, obstacle):
    bordered = crop.copy()
    bordered[:, :8] = 0
    rng = np.random.default_rng(0)
    views = [obscure(bordered, DISC, obstacle, rng) for _ in range(60)]
    losses = [lost_detail(bordered, view, DISC) for view in views]
    assert min(losses) < 0.2 and max(losses) > 0.35
    assert not any(view[:, :8].any() for view in views)


def test_blur_loses_detail_and_dimming_does_not(crop):
    blurred = [
        lost_detail(crop, cv2.GaussianBlur(crop, (0, 0), sigma), DISC) for sigma in (1, 2, 4)
    ]
    assert blurred == sorted(blurred) and blurred[-1] > 0.4
    assert lost_detail(crop, cv2.convertScaleAbs(crop, alpha=0.7), DISC) < 0.02


def test_an_engorged_disc_is_darker(crop):
    rng = np.random.default_rng(0)
    middle = np.s_[50:78, 50:78, 1]
    assert all(engorge_disc(crop, DISC, rng)[middle].mean() < crop[middle].mean() for _ in range(9))


def test_the_detail_limits_recover_a_known_risk():
    rng = np.random.default_rng(0)
    lost = rng.random(20_000)
    limits = fit_detail_limits(lost, rng.random(len(lost)) < expit(6 * np.sqrt(lost) - 5))
    expected = ((logit([DOUBTED_RISK, REFUSED_RISK]) + 5) / 6) ** 2
    assert [limits.doubt, limits.refuse] == pytest.approx(expected, abs=0.03)
    assert fit_detail_limits(lost, np.zeros(len(lost), bool)) is None


def test_each_question_recovers_its_own_overconfidence():
    torch.manual_seed(0)
    raised, kind = 2 * torch.randn(2, 6000)
    chances = torch.stack([(-raised).sigmoid(), kind.sigmoid(), (-kind).sigmoid()], dim=1)
    chances[:, 1:] *= raised.sigmoid()[:, None]
    labels = torch.multinomial(chances, 1)[:, 0]
    is_flat = np.array([True, False, False])
    sharper = np.array([Screening(temperature=0.5).apply(row, is_flat) for row in chances.numpy()])
    temperatures = fit_temperatures(3 * torch.from_numpy(sharper).log(), labels, is_flat)
    assert temperatures == pytest.approx((3, 2), rel=0.1)


@pytest.mark.parametrize("plan", ["paper", "mobilenet"])
def test_screening_heads_read_the_features_that_give_the_answer(plan):
    network = WHANet(num_classes=3, size=64, plan=plan, screening_heads=True).eval()
    image = torch.randn(2, 3, 64, 64)
    levels = network.feature_levels(image)
    assert torch.equal(levels[-1], network.features(image))
    assert network.screening_heads(levels).maps.shape == (2, 3, 8, 8)
    assert not any(item.requires_grad for item in network.screening_heads.parameters())
