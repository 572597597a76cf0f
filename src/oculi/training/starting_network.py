"""What a run starts from: fresh weights, ImageNet's, or another model's."""

from functools import partial
from pathlib import Path

from torch import nn

from oculi.datasets.column_parsers import plain_label
from oculi.models.folder import DEFAULT_MODEL, open_model
from oculi.models.policy import Policy
from oculi.networks.registry import build_network
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import Recipe


def starting_network(recipe: Recipe, classes: list[str]) -> nn.Module:
    preprocessing = recipe.preprocessing
    build = partial(
        build_network,
        recipe.architecture,
        size=preprocessing.size,
        volume=preprocessing.volume,
        options=recipe.options,
    )
    if not recipe.start_from:
        file = Path(recipe.weights) if recipe.weights else None
        return build(classes=len(classes), pretrained=recipe.pretrained, weights=file)
    network, parent = build(classes=len(classes)), open_model(recipe.start_from)
    weights, inherited = network.state_dict(), load_network(parent).state_dict()
    # The tensors with a row for each class are those that change shape when the classes do.
    wider = build(classes=len(classes) + 1).state_dict()
    for name in weights.keys() & inherited.keys():
        if wider[name].shape != weights[name].shape:
            rows = {
                plain_label(label): row
                for label, row in zip(parent.spec.classes, inherited[name], strict=True)
            }
            for row, label in enumerate(classes):
                weights[name][row] = rows.get(plain_label(label), 0)
        elif (
            inherited[name].shape == weights[name].shape
        ):  # position biases differ at another input size
            weights[name].copy_(inherited[name])
    return network


def policy_for(recipe: Recipe, classes: list[str]) -> Policy:
    """The recipe's policy. With none, classes keep the cautions they have in the parent or the bundled model."""
    if recipe.policy is not None:
        return recipe.policy
    if not classes:
        return Policy()
    policy = open_model(recipe.start_from or DEFAULT_MODEL).spec.policy
    own = {plain_label(label): label for label in classes}
    return Policy(
        urgent=[own[name] for name in map(plain_label, policy.urgent) if name in own],
        always_review={
            own[plain_label(name)]: why
            for name, why in policy.always_review.items()
            if plain_label(name) in own
        },
    )
