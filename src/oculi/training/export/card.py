"""The card that a newly trained model starts with."""

from oculi.models.spec import ModelSpec


def write_card(info: ModelSpec) -> str:
    size = info.preprocessing.size
    volume = info.preprocessing.volume
    lines = [
        f"# {info.name}",
        "",
        f"{info.summary} For research use: not a medical device.".strip(),
        "",
        f"- Network: {info.architecture}, {info.parameters:,} parameters, {size} x {size} input.",
        *(
            [f"- Volume: {' x '.join(map(str, volume.shape))}. 2D image: {volume.image}."]
            if volume
            else []
        ),
        *([f"- Classes: {', '.join(info.classes)}."] if info.classes else []),
        "",
        "## Data",
        "",
        "| Set | Training and validation cases | Credit | Terms |",
        "|---|---|---|---|",
        *(f"| {item.name} | {item.cases} | {item.credit} | {item.terms} |" for item in info.data),
        "",
        "## Results",
        "",
        "The weights were chosen on the validation split, so its figures are optimistic.",
        "",
        *(f"- {name}: {value:.4g}" for name, value in info.results.items()),
    ]
    return "\n".join(lines) + "\n"
