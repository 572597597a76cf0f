"""OCT volumes in any format to B-scans, decoding only those that are asked for."""

from oculi.io.volumes.opening import is_volume
from oculi.io.volumes.volume import Volume, read_volume, spread

__all__ = ["Volume", "is_volume", "read_volume", "spread"]
