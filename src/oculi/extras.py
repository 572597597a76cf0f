"""What to tell a user whose install lacks an optional part."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from oculi.core.errors import OculiError


def install_hint(extra: str) -> str:
    """The pip command that adds `extra`, from the folder or git URL that this copy came from."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("oculi").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return f'Install it from a clone of Oculi with: pip install ".[{extra}]"'
    scheme = "git+" if "vcs_info" in origin else ""
    return f'Install it with: pip install "oculi[{extra}] @ {scheme}{origin["url"]}"'


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional part, so that a missing library gives one line."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise OculiError(
            f"This needs the '{extra}' extra (no {error.name}). {install_hint(extra)}"
        ) from None
