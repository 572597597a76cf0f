"""A recipe from the user's options, a recipe file, the parent model and the defaults."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from oculi.core.errors import OculiError
from oculi.models.folder import DEFAULT_MODEL, LOCATOR, open_model
from oculi.models.migrations import options_of_format_1
from oculi.models.schema import describe_invalid
from oculi.training.recipe import PAIRED, Recipe, read_recipe
from oculi.training.run_folder import settings_before_upgrade

Settings = dict[str, Any]
"""Some of a recipe's keys."""

FINE_TUNING_RATE = 5e-4
WEIGHTS_FILE_RATE = 1e-4
"""A foundation model, such as RETFound, forgets what it knew at a higher rate."""
PAIRED_DEFAULTS = {
    "preprocessing": {"view": "whole", "normalization": "plain", "volume": {}},
    "augmentation": "paper",
    "focal_gamma": 3,
    "label_smoothing": 0,
    "schedule": {"batch_size": 8, "learning_rate": 3e-4},
}


def resolve_recipe(file: Path | None, options: Settings, *, out: Path | None = None) -> Recipe:
    """The recipe that `oculi train` would use.

    Args:
        file: A recipe in TOML.
        options: Settings that override the file's. A value of None is one that was not given.
        out: The run's folder. If it holds a run that was begun before Oculi or the parent model
            was upgraded, settings that are not given keep the values that they had then.

    >>> resolve_recipe(None, {"schedule": {"epochs": 3}}).start_from
    'disc-edema'
    """
    given = merge(read_recipe(file).model_dump(exclude_unset=True) if file else {}, options)
    if not file and not given.keys() & {"architecture", "start_from", "pretrained", "weights"}:
        given["start_from"] = DEFAULT_MODEL
    defaults = _parents_settings(given) if "start_from" in given else {}
    architecture = given.get("architecture") or defaults.get("architecture", "wha-net")
    if architecture in PAIRED:
        defaults = merge(PAIRED_DEFAULTS, defaults)
    elif architecture == "disc-locator":
        given = merge(given, {"preprocessing": {"view": "whole"}})
    elif "weights" in given:
        defaults["schedule"] = {"learning_rate": WEIGHTS_FILE_RATE}
    elif architecture == "wha-net" and not file and "start_from" not in given:
        defaults["options"] = {"plan": "mobilenet"}
    if out and (earlier := settings_before_upgrade(out, given.get("start_from"))):
        defaults |= earlier
        if options_of_format_1(architecture, given.get("options", {})) == earlier["options"]:
            given["options"] = earlier["options"]

    try:
        recipe = Recipe.model_validate(merge(defaults, given))
    except ValidationError as error:
        raise OculiError(describe_invalid(error)) from None
    if recipe.int8 and not recipe.is_locator:
        raise OculiError("Only a disc locator can be exported with int8.")
    takes_volumes = recipe.architecture in PAIRED and recipe.preprocessing.view == "whole"
    if recipe.preprocessing.volume and not takes_volumes:
        raise OculiError(
            f'A volume needs view = "whole", and the architecture {" or ".join(PAIRED)}.'
        )
    return recipe


def _parents_settings(given: Settings) -> Settings:
    """What fine-tuning takes over from the model that it starts from."""
    folder = open_model(given["start_from"])
    parent = folder.spec
    architecture = given.get("architecture", parent.architecture)
    if architecture != parent.architecture:
        raise OculiError(
            f"{parent.name} is a {parent.architecture}, so it cannot start a {architecture}."
        )
    inherited = parent.model_dump(include={"architecture", "options", "preprocessing", "quality"})
    # The columns are described afresh, by the new training rows.
    inherited["clinical"] = [
        column["name"] for column in inherited["preprocessing"].pop("clinical") or ()
    ]
    # Not its temperature or odds: they correct the parent's own weights, and could hide harm here.
    inherited["screening"] = {"clear_below": parent.calibration.screening.clear_below}
    inherited["schedule"] = {"learning_rate": FINE_TUNING_RATE}
    if "locator" not in given and (folder.path / LOCATOR).is_dir():
        inherited["locator"] = str(folder.open_locator().path)
    view = given.get("preprocessing", {}).get("view", parent.preprocessing.view)
    if view != parent.preprocessing.view and parent.preprocessing.normalization == "red-green":
        # A whole picture may be of something that has blue in it.
        inherited["preprocessing"]["normalization"] = "flatten"
    return inherited


def merge(base: Settings, changes: Settings) -> Settings:
    """`base` with each change that is not None. Tables are merged key by key."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            merged[key] = merge(merged.get(key) or {}, value)
        elif value is not None:
            merged[key] = value
    return merged
