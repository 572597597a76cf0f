"""Which class of one model is which class of another, whatever each calls it."""

from collections.abc import Sequence

from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import plain_label
from oculi.models.folder import DEFAULT_MODEL, open_model
from oculi.models.spec import ModelSpec


def match_classes(classes: Sequence[str], model: ModelSpec) -> dict[str, str]:
    """For each of `classes` that `model` knows, the model's own name for it.

    A class is known by its name, by a synonym in the model's policy, or by one in the bundled
    model's. Capitals, spaces and underscores do not matter.

    >>> match_classes(["Normal", "ODE", "atrophy"], open_model("disc-edema").spec)
    {'Normal': 'no_swelling', 'ODE': 'edema'}
    """
    known = {plain_label(name): name for name in model.classes}
    for synonyms in (model.policy.synonyms, open_model(DEFAULT_MODEL).spec.policy.synonyms):
        for name, others in synonyms.items():
            family = [plain_label(each) for each in (name, *others)]
            meant = next((known[each] for each in family if each in known), None)
            if meant:
                known = dict.fromkeys(family, meant) | known
    return {name: known[plain_label(name)] for name in classes if plain_label(name) in known}


def find_class(name: str, classes: Sequence[str], *, setting: str) -> str:
    """The class that a user means by `name`, in the recipe key or option `setting`.

    >>> find_class("no swelling", ["No_Swelling", "edema"], setting="harmless")
    'No_Swelling'
    """
    if name in classes:
        return name
    for each in classes:
        if plain_label(each) == plain_label(name):
            return each
    raise OculiError(
        f"{setting} names '{name}', which is not one of the classes: {', '.join(classes)}."
    )
