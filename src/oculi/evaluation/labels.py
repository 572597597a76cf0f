"""Match the data's labels to a model's classes, by name."""

from collections.abc import Iterable

from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import plain_label


def parse_renames(texts: list[str], labels: set[str]) -> dict[str, str]:
    """From "LABEL=CLASS". An empty class leaves the label's cases out."""
    renamed, known = {}, sorted(labels)
    for text in texts:
        given, equals, name = text.rpartition("=")
        if not equals or (label := _find(given, known)) is None:
            raise OculiError(
                f'--rename "{text}" must be LABEL=CLASS, with one of the labels {_listed(known)}.'
            )
        renamed[label] = name.strip()
    return renamed


def match_labels(
    labels: Iterable[str], classes: list[str], renamed: dict[str, str]
) -> dict[str, str]:
    """Each label's class. Letter case and the kind of gap between words matter only where classes differ by them."""
    matches = {label: _find(renamed.get(label, label), classes) for label in sorted(set(labels))}
    if unknown := [label for label, name in matches.items() if name is None]:
        raise OculiError(
            f"The model has no class for the label {_listed([renamed.get(label, label) for label in unknown])}: "
            f'its classes are {_listed(classes)}. Match each with --rename "{unknown[0]}=CLASS", '
            f'or leave its cases out with --rename "{unknown[0]}=".'
        )
    return {label: name for label, name in matches.items() if name is not None}


def order_classes(classes: list[str], order: str | None) -> list[str]:
    """Quadratic kappa needs grades from least to most severe, which need not be the model's order."""
    if order is None:
        return classes
    ordered = [name for given in order.split(",") if (name := _find(given, classes))]
    if sorted(ordered) != sorted(classes):
        raise OculiError(
            f"--order must name each class once, with commas between: {_listed(classes)}."
        )
    return ordered


def _find(label: str, classes: list[str]) -> str | None:
    alike = (
        [label]
        if label in classes
        else [name for name in classes if plain_label(name) == plain_label(label)]
    )
    return alike[0] if len(alike) == 1 else None


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:20]) + " and more" * (len(names) > 20)
