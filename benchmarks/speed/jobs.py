"""A contender's side of the pipe."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Any

_replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # whatever a library prints is no reply


def jobs() -> Iterator[Any]:
    """Asking for the next job reports the last as done."""
    for line in sys.stdin:
        yield json.loads(line)
        print("done", file=_replies, flush=True)
