"""Bring the `model.json` of an earlier format up to date as it is read. The file is not changed."""

from typing import Any

Content = dict[str, Any]

_WORDS_OF_FORMAT_1 = {
    "no_swelling": "No swelling",
    "edema": "Disc edema",
    "pseudopapilledema": "Pseudopapilledema",
}
_CAVEATS_OF_FORMAT_1 = {
    "no_swelling": "“No swelling” does not mean healthy: no other eye disease is assessed.",
}


def migrate(content: Content) -> Content:
    """The same model in the present format."""
    return _from_format_1(content) if content["format_version"] == 1 else content


def options_of_format_1(architecture: str, options: Content) -> Content:
    """The same network's options today. Format 1 called WHA-Net's `mobilevit` plan `paper`."""
    is_renamed = architecture == "wha-net" and options.get("plan", "paper") == "paper"
    return options | {"plan": "mobilevit"} if is_renamed else options


def _from_format_1(content: Content) -> Content:
    """Format 1 names no harmless class, and none is guessed: its answers are never routine.

    It also took rules for classes that it lacked, which never applied, and it ranked classes that
    only ever went to review among the urgent ones.
    """
    classes = content.get("classes", [])

    def of_classes(rules: dict[str, Any]) -> dict[str, Any]:
        return {name: rule for name, rule in rules.items() if name in classes}

    policy = content.get("policy", {})
    always_review = of_classes(policy.get("always_review", {}))
    ranked = [name for name in policy.get("urgent", []) if name in classes]
    urgent = ranked[:1] + [name for name in ranked[1:] if name not in always_review]
    wording = {"words": of_classes(_WORDS_OF_FORMAT_1), "caveats": of_classes(_CAVEATS_OF_FORMAT_1)}
    calibration = content.get("calibration", {})
    return content | {
        "format_version": 2,
        "options": options_of_format_1(content["architecture"], content.get("options", {})),
        "policy": wording | policy | {"urgent": urgent, "always_review": always_review},
        "calibration": calibration | {"odds": of_classes(calibration.get("odds", {}))},
    }
