"""Putting the files of one volume in order."""

from itertools import pairwise
from pathlib import Path

from oculi.core.errors import UnreadableError


def in_order(numbers: list[int], files: list[Path]) -> tuple[list[int], list[Path]]:
    """Sort B-scans by number, and refuse a gap or a repeat."""
    pairs = sorted(zip(numbers, files, strict=True))
    for (before, _), (after, _) in pairwise(pairs):
        if after == before:
            raise UnreadableError(f"Two files are B-scan {after}: keep one scan in each folder")
        if after > before + 1:
            raise UnreadableError(f"B-scan {before + 1} is missing from the volume's folder")
    return [number for number, _ in pairs], [path for _, path in pairs]
