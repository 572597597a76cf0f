"""A recipe from the command line's options, a recipe file, the model to start from, and the defaults."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from oculi.core.errors import OculiError
from oculi.models.folder import DEFAULT_MODEL, LOCATOR, open_model
from oculi.models.schema import describe_invalid
from oculi.training.recipe import PAIRED, Recipe, read_recipe

FINE_TUNING_RATE = 5e-4
PAIRED_DEFAULTS = {
    "preprocessing": {"view": "whole", "normalization": "plain", "volume": {}},
    "augmentation": "paper",
    "focal_gamma": 3,
    "label_smoothing": 0,
    "schedule": {"batch_size": 8, "learning_rate": 3e-4},
}


def resolve_recipe(file: Path | None, options: dict[str, Any]) -> Recipe:
    """`options` has a recipe's shape, with None for whatever was not given. They override the file."""
    settings = _merge(read_recipe(file).model_dump(exclude_unset=True) if file else {}, options)
    if not file and not settings.keys() & {"architecture", "start_from", "pretrained", "weights"}:
        settings["start_from"] = DEFAULT_MODEL
    if "start_from" in settings:
        settings = _inherit(settings)
    elif not file and settings.get("architecture", "wha-net") == "wha-net":
        settings["options"] = {"plan": "mobilenet"}
    if settings.get("architecture") == "disc-locator":
        settings = _merge(settings, {"preprocessing": {"view": "whole"}})
    is_paired = settings.get("architecture") in PAIRED
    try:
        recipe = Recipe.model_validate(_merge(PAIRED_DEFAULTS, settings) if is_paired else settings)
    except ValidationError as error:
        raise OculiError(describe_invalid(error)) from None
    if recipe.preprocessing.volume and not (is_paired and recipe.preprocessing.view == "whole"):
        raise OculiError(
            f'A volume needs view = "whole", and the architecture {" or ".join(PAIRED)}.'
        )
    return recipe


def _inherit(settings: dict[str, Any]) -> dict[str, Any]:
    folder = open_model(settings["start_from"])
    parent = folder.spec
    if settings.get("architecture", parent.architecture) != parent.architecture:
        raise OculiError(
            f"{parent.name} is a {parent.architecture}, so it cannot start a {settings['architecture']}."
        )
    inherited = parent.model_dump(include={"architecture", "options", "preprocessing"})
    if "locator" not in settings and (folder.path / LOCATOR).is_dir():
        inherited["locator"] = str(folder.open_locator().path)
    view = settings.get("preprocessing", {}).get("view", parent.preprocessing.view)
    if view != parent.preprocessing.view and parent.preprocessing.normalization == "red-green":
        inherited["preprocessing"]["normalization"] = (
            "flatten"  # a whole picture may be of something that has blue
        )
    return _merge(inherited | {"schedule": {"learning_rate": FINE_TUNING_RATE}}, settings)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            merged[key] = _merge(merged.get(key, {}), value)
        elif value is not None:
            merged[key] = value
    return merged
