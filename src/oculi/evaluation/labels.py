"""Match the data's labels to a model's classes, by name."""

from collections.abc import Iterable, Mapping, Sequence

from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import plain_label
from oculi.datasets.layouts import gamma

KNOWN_ORDERS = [gamma.GRADES]
"""The grades of the public data sets that Oculi reads, from least to most severe."""
MOST_LISTED = 20


def match_renames(renames: Mapping[str, str], labels: set[str]) -> dict[str, str]:
    """The same renames, under the data's own spelling of each label."""
    known = sorted(labels)
    matched = {}
    for given, name in renames.items():
        label = find_name(given, known)
        if label is None:
            raise OculiError(
                f'--rename "{given}={name}" must be LABEL=CLASS, '
                f"with one of the labels {listed(known)}."
            )
        matched[label] = name.strip()
    return matched


def match_labels(
    labels: Iterable[str], classes: list[str], renames: Mapping[str, str]
) -> dict[str, str]:
    """Each label's class.

    >>> match_labels(["Dry AMD", "wet"], ["dry_amd", "wet_amd"], {"wet": "wet_amd"})
    {'Dry AMD': 'dry_amd', 'wet': 'wet_amd'}
    """
    class_of = {}
    unknown = []
    for label in sorted(set(labels)):
        if name := find_name(renames.get(label, label), classes):
            class_of[label] = name
        else:
            unknown.append(label)
    if unknown:
        missing = listed([renames.get(label, label) for label in unknown])
        raise OculiError(
            f"The model has no class for the label {missing}: its classes are {listed(classes)}. "
            f'Match each with --rename "{unknown[0]}=CLASS", '
            f'or leave its cases out with --rename "{unknown[0]}=".'
        )
    return class_of


def order_classes(classes: list[str], stated: Sequence[str] | None) -> list[str] | None:
    """The classes from least to most severe, or None if that is neither stated nor known.

    A model's own order says nothing: it is often the alphabet's.

    >>> order_classes(["mild", "none", "severe"], ["None", "Mild", "Severe"])
    ['none', 'mild', 'severe']
    """
    for order in KNOWN_ORDERS if stated is None else [stated]:
        ordered = [name for given in order if (name := find_name(given, classes))]
        if sorted(ordered) == sorted(classes):
            return ordered
    if stated is not None:
        raise OculiError(
            f"--order must name each class once, with commas between: {listed(classes)}."
        )
    return None


def find_name(given: str, names: list[str]) -> str | None:
    """The one name that is meant. Letter case and gaps matter only where names differ by them."""
    if given in names:
        return given
    alike = [name for name in names if plain_label(name) == plain_label(given)]
    return alike[0] if len(alike) == 1 else None


def listed(names: list[str]) -> str:
    quoted = ", ".join(f'"{name}"' for name in names[:MOST_LISTED])
    return f"{quoted} and more" if len(names) > MOST_LISTED else quoted
