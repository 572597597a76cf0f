"""`--ray [ADDRESS]`. Typer has no option whose value may be left out, so one is filled in."""

import re
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from oculi.core.errors import OculiError


class CommandWithRay(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, fill_in_address(args))


def fill_in_address(words: list[str]) -> list[str]:
    """The word after --ray is its value only if it is an address and names no file.

    >>> fill_in_address(["--ray", "photos"]), fill_in_address(["--ray", "head:6379"])
    (['--ray=local', 'photos'], ['--ray', 'head:6379'])
    """
    end = words.index("--") if "--" in words else len(words)
    following = [*words[1:], ""]
    return [
        "--ray=local"
        if word == "--ray" and place < end and not _is_address(following[place])
        else word
        for place, word in enumerate(words)
    ]


def check_address(address: str) -> None:
    if "://" in address:
        raise OculiError(
            f"Ray Data cannot work through {address}. "
            "On one of the cluster's nodes, give --ray auto."
        )


def _is_address(word: str) -> bool:
    pattern = r"auto|([\w.-]+|\[[\da-fA-F:]+\]):\d+|\w+://.*"
    return re.fullmatch(pattern, word) is not None and not Path(word).exists()
