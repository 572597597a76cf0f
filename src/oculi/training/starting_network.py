"""What a run starts from: fresh weights, ImageNet's, or another model's."""

from pathlib import Path

from torch import nn

from oculi.datasets.classes import match_classes
from oculi.models.folder import ModelFolder, open_model
from oculi.networks.registry import build_network
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import Recipe


def starting_network(recipe: Recipe, classes: list[str]) -> nn.Module:
    """The recipe's network for these classes, with the weights that it asks to start from."""
    if recipe.start_from:
        return _inherit(recipe, classes, open_model(recipe.start_from))
    weights = Path(recipe.weights) if recipe.weights else None
    return blank_network(recipe, len(classes), pretrained=recipe.pretrained, weights=weights)


def blank_network(
    recipe: Recipe, classes: int, *, pretrained: bool = False, weights: Path | None = None
) -> nn.Module:
    """The recipe's network, with random weights unless others are asked for here."""
    return build_network(
        recipe.architecture,
        classes=classes,
        size=recipe.preprocessing.size,
        volume=recipe.preprocessing.volume,
        clinical_features=recipe.preprocessing.clinical_features,
        options=recipe.options,
        pretrained=pretrained,
        weights=weights,
    )


def _inherit(recipe: Recipe, classes: list[str], parent: ModelFolder) -> nn.Module:
    """Copy the parent's weights. A class that it knows gets its row of the head; others get 0."""
    network = blank_network(recipe, len(classes))
    weights = network.state_dict()
    inherited = load_network(parent).state_dict()
    known_as = match_classes(classes, parent.spec)
    with_another_class = blank_network(recipe, len(classes) + 1).state_dict()
    for name in weights.keys() & inherited.keys():
        if name.startswith("clinical_head."):  # the new data's columns are encoded differently
            continue
        has_a_row_for_each_class = with_another_class[name].shape != weights[name].shape
        if has_a_row_for_each_class:
            rows = dict(zip(parent.spec.classes, inherited[name], strict=True))
            for row, label in enumerate(classes):
                weights[name][row] = rows[known_as[label]] if label in known_as else 0
        elif inherited[name].shape == weights[name].shape:  # position biases depend on the size
            weights[name].copy_(inherited[name])
    return network
