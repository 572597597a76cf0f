"""The card that a newly trained model starts with."""

from oculi.models.spec import ModelSpec


def write_card(spec: ModelSpec) -> str:
    """Markdown that says what the model is, what it learnt from, and how it validated."""
    size = spec.preprocessing.size
    facts = [
        f"Network: {spec.architecture}, {spec.parameters:,} parameters, {size} x {size} input."
    ]
    if volume := spec.preprocessing.volume:
        facts.append(f"Volume: {' x '.join(map(str, volume.shape))}. 2D image: {volume.image}.")
    if spec.classes:
        facts.append(f"Classes: {', '.join(spec.classes)}.")
    lines = [
        f"# {spec.name}",
        "",
        f"{spec.summary} For research use: not a medical device.".strip(),
        "",
        *(f"- {fact}" for fact in facts),
        "",
        "## Data",
        "",
        "| Set | Training and validation cases | Credit | Terms |",
        "|---|---|---|---|",
        *(f"| {item.name} | {item.cases} | {item.credit} | {item.terms} |" for item in spec.data),
        "",
        "## Results",
        "",
        "The weights were chosen on the validation split, so its figures are optimistic.",
        "",
        *(f"- {name}: {value:.4g}" for name, value in spec.results.items()),
    ]
    return "\n".join(lines) + "\n"
