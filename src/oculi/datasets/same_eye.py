"""Find the pictures that show the same eye."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from oculi.datasets.groups import alike


def same_eye_groups(paths: Sequence[Path]) -> list[list[int]]:
    """Positions in `paths` of each eye that appears more than once. So far only identical files are joined."""
    keys = (hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None for path in paths)
    return [group for group in alike(keys) if len(group) > 1]
