"""A budget of pixels that all threads share, so that large pictures are decoded in turn."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """Lets work start while the sum of its costs fits. Work that costs more runs alone.

    >>> with Budget(100).reserve(60):
    ...     pass
    """

    def __init__(self, total: int) -> None:
        self._total = total
        self._free = total
        self._changed = threading.Condition()
        self._next_in_line = threading.Lock()

    @contextmanager
    def reserve(self, cost: int) -> Iterator[None]:
        """Wait for room. Later callers wait behind, so small work cannot starve large."""
        cost = min(cost, self._total)
        with self._next_in_line, self._changed:
            self._changed.wait_for(lambda: self._free >= cost)
            self._free -= cost
        try:
            yield
        finally:
            with self._changed:
                self._free += cost
                self._changed.notify_all()


PIXELS_BEING_DECODED = Budget(128_000_000)
"""One picture at the limit of 100 megapixels and two usual ones, or ten usual ones."""
