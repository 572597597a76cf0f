"""A trained model's policy and odds."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from oculi.core.errors import OculiError
from oculi.models.folder import BUNDLED, open_model
from oculi.models.policy import Advice
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import read_recipe
from oculi.training.rules import choose_odds, choose_policy, describe_policy
from oculi.training.settings import resolve_recipe
from oculi.training.starting_network import starting_network

RECIPES = sorted((Path(__file__).parents[2] / "recipes").glob("*.toml"))
KIM = ["Normal", "ODE", "PPE"]
PARENT = open_model("disc-edema").spec


def policy_of(classes, **options):
    return choose_policy(resolve_recipe(None, options), classes)


def edited_parent(folder, **changes):
    shutil.copytree(BUNDLED / "disc-edema", folder)
    content = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(content | changes))
    return str(folder)


@pytest.mark.parametrize("start", [{}, {"architecture": "resnet18"}], ids=["fine-tuned", "new"])
def test_other_names_for_the_bundled_classes_get_their_rules_and_wording(start):
    policy = policy_of(KIM, **start)
    assert [policy.triage("ok", name).value for name in KIM] == ["routine", "urgent", "review"]
    assert policy.always_review == {"PPE": PARENT.policy.always_review["pseudopapilledema"]}
    assert policy.advice == PARENT.policy.advice
    assert policy.label_words("ODE") == PARENT.policy.label_words("edema")
    assert list(policy.caveats) == ["Normal"]


def test_fine_tuning_gives_each_known_class_its_row_of_the_head():
    classes = ["atrophy", "PPE", "Normal", "ODE"]
    network = starting_network(resolve_recipe(None, {}), classes).eval()
    image = torch.randn(1, 3, PARENT.preprocessing.size, PARENT.preprocessing.size)
    order = [PARENT.classes.index(name) for name in ("pseudopapilledema", "no_swelling", "edema")]
    expected = load_network(open_model("disc-edema"))(image)[0, order]
    torch.testing.assert_close(network(image)[0, 1:], expected)


def test_fine_tuning_keeps_odds_and_quality_limits_unless_the_recipe_has_its_own(tmp_path):
    quality = PARENT.quality.model_dump() | {"least_detail": 0.123}
    odds = {"odds": {"edema": 5, "pseudopapilledema": 1}}
    parent = edited_parent(tmp_path / "parent", quality=quality, calibration=odds)
    recipe = resolve_recipe(None, {"start_from": parent})
    assert recipe.quality.model_dump() == quality
    assert choose_odds(recipe, KIM) == {"ODE": 5, "PPE": 1}
    assert choose_odds(resolve_recipe(None, {"start_from": parent, "odds": {}}), KIM) == {}


def test_nothing_is_harmless_by_default_and_the_user_is_told():
    policy = policy_of(["grade0", "grade1"])
    assert policy.triage("ok", "grade0").value == "review"
    assert "no answer will be routine" in describe_policy(policy, ["grade0", "grade1"])[-1]


@pytest.mark.parametrize(
    ("classes", "start"),
    [
        (["normal", "glaucoma"], {}),
        (["normal", "edema", "glaucoma"], {}),
        (["normal", "PPE"], {}),
        (["normal", "edema"], {"architecture": "mod-net"}),  # of the macula
    ],
)
def test_a_model_of_another_question_is_given_no_advice_about_swollen_discs(classes, start):
    policy = policy_of(classes, **start)
    assert policy.harmless == ["normal"]
    assert (policy.advice, policy.words, policy.caveats) == (Advice(), {}, {})


def test_two_kinds_of_edema_are_both_urgent_and_keep_their_own_names():
    policy = policy_of(["normal", "ODE", "papilledema"])
    assert policy.urgent == ["ODE", "papilledema"]
    assert [policy.label_words(name) for name in policy.urgent] == policy.urgent


def test_what_the_user_names_wins_in_any_spelling():
    policy = policy_of([*KIM, "Tilted disc"], policy={"urgent": ["ppe,normal", "tilted_disc"]})
    assert (policy.harmless, policy.urgent) == ([], ["PPE", "Normal", "Tilted disc"])
    with pytest.raises(OculiError, match="'ODE' cannot be both"):
        policy_of(KIM, policy={"urgent": ["ODE"], "harmless": ["ode"]})


def test_a_parent_that_does_not_call_normal_harmless_is_followed(tmp_path):
    policy = {"harmless": ["pseudopapilledema"], "urgent": ["edema"]}
    child = policy_of(KIM, start_from=edited_parent(tmp_path / "parent", policy=policy))
    assert (child.harmless, child.always_review) == (["PPE"], {})


def test_a_released_parent_that_lost_its_rules_passes_on_the_bundled_ones(tmp_path):
    lost = {"format_version": 1, "classes": KIM, "policy": {}, "calibration": {}}
    assert policy_of(KIM, start_from=edited_parent(tmp_path / "parent", **lost)) == policy_of(KIM)


def test_a_recipe_of_the_first_release_keeps_its_rules_and_gains_a_harmless_class(tmp_path):
    (tmp_path / "old.toml").write_text(
        '[policy]\nurgent = ["edema", "pseudopapilledema"]\n'
        'always_review.pseudopapilledema = "Confirm by OCT"'
    )
    policy = choose_policy(resolve_recipe(tmp_path / "old.toml", {}), PARENT.classes)
    assert (policy.harmless, policy.urgent) == (["no_swelling"], ["edema", "pseudopapilledema"])
    assert policy.always_review == {"pseudopapilledema": "Confirm by OCT"}


@pytest.mark.parametrize("file", RECIPES, ids=lambda file: file.stem)
def test_every_committed_classifier_recipe_has_a_policy(file):
    recipe = read_recipe(file).model_copy(update={"start_from": None})
    policy = choose_policy(recipe, [] if recipe.is_locator else recipe.classes or KIM)
    assert bool(policy.harmless) != recipe.is_locator
    assert policy.urgent or recipe.is_locator or recipe.name.startswith("odir")  # of any finding
