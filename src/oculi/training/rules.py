"""What a new model's classes mean for the patient: its policy and its odds.

Each key that the recipe gives stands. The others come from the model that is being fine-tuned, and
from the bundled model for classes that have one of its names.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from oculi.core.errors import OculiError
from oculi.datasets.classes import find_class, match_classes
from oculi.models.folder import DEFAULT_MODEL, open_model
from oculi.models.policy import Policy
from oculi.models.spec import ModelSpec
from oculi.training.recipe import Recipe

Rules = dict[str, Any]
"""Some or all of a policy's keys."""


def choose_policy(recipe: Recipe, classes: list[str], untaught: Sequence[str] = ()) -> Policy:
    """The policy of a model with these classes. Raise OculiError if the recipe misspells one.

    `untaught` are labels in the data that the model will not learn. Rules for them are left out.

    >>> policy = choose_policy(Recipe(), ["Normal", "ODE", "PPE"])
    >>> policy.harmless, policy.urgent, list(policy.always_review)
    (['Normal'], ['ODE'], ['PPE'])
    """
    given = recipe.policy.model_dump(exclude_unset=True) if recipe.policy else {}
    advice = given.pop("advice", {})
    stated = {
        key: _spelt_as_classes(f"policy.{key}", rule, classes, untaught)
        for key, rule in given.items()
    }
    if both := set(stated.get("harmless", [])) & set(stated.get("urgent", [])):
        raise OculiError(f"The class '{min(both)}' cannot be both harmless and urgent.")

    rules = _inherited(recipe, classes)
    rules["advice"] = rules.get("advice", {}) | advice
    for key, opposite in (("harmless", "urgent"), ("urgent", "harmless")):
        rules[key] = [name for name in rules[key] if name not in stated.get(opposite, [])]
    return Policy.model_validate(rules | stated)


def choose_odds(
    recipe: Recipe, classes: list[str], untaught: Sequence[str] = ()
) -> dict[str, float]:
    """The recipe's odds, or else those of the model that is being fine-tuned.

    >>> choose_odds(Recipe(odds={"ode": 2, "ppe": 1}), ["Normal", "ODE", "PPE"])
    {'ODE': 2.0, 'PPE': 1.0}
    """
    if "odds" in recipe.model_fields_set or not recipe.start_from:
        return _spelt_as_classes("odds", recipe.odds, classes, untaught)
    parent = open_model(recipe.start_from).spec
    return _renamed(parent.calibration.odds, match_classes(classes, parent))


def describe_policy(policy: Policy, classes: list[str]) -> list[str]:
    """Lines that tell the user what each answer will lead to.

    >>> for line in describe_policy(Policy(harmless=["clear"]), ["clear", "scar"]):
    ...     print(line)
    What each class will mean (change it with --harmless and --urgent):
      clear: harmless, so routine when the answer is sure
      scar: sent for review
    """
    lines = ["What each class will mean (change it with --harmless and --urgent):"]
    for name in classes:
        if name in policy.urgent:
            meaning = "urgent"
        elif name in policy.always_review:
            meaning = f"always sent for review ({policy.always_review[name]})"
        elif name in policy.harmless:
            meaning = "harmless, so routine when the answer is sure"
        else:
            meaning = "sent for review"
        lines.append(f"  {name}: {meaning}")
    if not policy.harmless:
        lines.append("  No class is harmless, so no answer will be routine.")
    return lines


def _inherited(recipe: Recipe, classes: list[str]) -> Rules:
    bundled = open_model(DEFAULT_MODEL).spec
    if not recipe.start_from:
        return _rules_of(bundled, classes, recipe)
    parent = open_model(recipe.start_from).spec
    first = _rules_of(parent, classes, recipe)
    second = _rules_of(bundled, classes, recipe)
    # A parent that names a harmless class has a whole policy, which settles each class it knows.
    settled = match_classes(classes, parent) if parent.policy.harmless else {}
    placed = {*settled, *first["urgent"]}
    for key in ("harmless", "urgent"):
        first[key] += [name for name in second[key] if name not in placed]
    for key in ("always_review", "words", "caveats", "synonyms"):
        unsettled = {name: rule for name, rule in second[key].items() if name not in settled}
        first[key] = unsettled | first[key]
    if not parent.policy.harmless:
        first["advice"] = second["advice"] | first["advice"]
    return first


def _rules_of(model: ModelSpec, classes: list[str], recipe: Recipe) -> Rules:
    """The model's policy, for those of `classes` that it knows."""
    policy = model.policy
    known_as = match_classes(classes, model)
    # Two classes that the model takes for one must still be told apart on a screen.
    uses = Counter(known_as.values())
    one_to_one = {name: theirs for name, theirs in known_as.items() if uses[theirs] == 1}
    fits = _asks_the_same(model, classes, recipe)
    return {
        "harmless": list(_renamed(dict.fromkeys(policy.harmless), known_as)),
        "urgent": list(_renamed(dict.fromkeys(policy.urgent), known_as)),
        "always_review": _renamed(policy.always_review, known_as),
        "advice": policy.advice.model_dump(exclude_defaults=True) if fits else {},
        "words": _renamed(policy.words, one_to_one) if fits else {},
        "caveats": _renamed(policy.caveats, known_as) if fits else {},
        "synonyms": {
            name: [each for each in (theirs, *policy.synonyms.get(theirs, [])) if each != name]
            for name, theirs in one_to_one.items()
            if fits and (name != theirs or theirs in policy.synonyms)
        },
    }


def _asks_the_same(model: ModelSpec, classes: list[str], recipe: Recipe) -> bool:
    """Whether the model's advice and wording, which speak of its own disease, fit the new model.

    They do if it looks at the same part of the eye, knows every class, and loses no urgent one.
    """
    known_as = match_classes(classes, model)
    return (
        recipe.preprocessing.view == model.preprocessing.view
        and len(known_as) == len(classes)
        and set(model.policy.urgent) <= set(known_as.values())
    )


def _renamed(rules: dict[str, Any], known_as: dict[str, str]) -> dict[str, Any]:
    """Another model's rules, in their order, under the names of the classes that they apply to."""
    return {
        name: rule
        for theirs, rule in rules.items()
        for name, match in known_as.items()
        if match == theirs
    }


def _spelt_as_classes(setting: str, rule: Any, classes: list[str], untaught: Sequence[str]) -> Any:
    """A recipe's list of classes, or its table by class, with each name as the data spells it."""
    labels = [*classes, *untaught]
    if isinstance(rule, list):  # as in `--urgent ODE,PPE`
        rule = [part for name in rule for part in ([name] if name in labels else name.split(","))]
    found = {name: find_class(name, labels, setting=setting) for name in rule}
    taught = {name: own for name, own in found.items() if own in classes}
    if isinstance(rule, dict):
        return {own: rule[name] for name, own in taught.items()}
    return list(taught.values())
