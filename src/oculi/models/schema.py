"""What the settings files (`model.json` and recipes) have in common."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Strict(BaseModel):
    """Settings in which an unknown key is an error, so that a misspelt one is never ignored."""

    model_config = ConfigDict(extra="forbid")


def describe_invalid(error: ValidationError) -> str:
    """Each fault on one line, after the key that it was found at."""
    faults = []
    for item in error.errors():
        key = ".".join(map(str, item["loc"]))
        message = item["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)
