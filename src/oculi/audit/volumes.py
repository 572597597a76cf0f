"""Read a case's OCT volume as training would, and keep what the audit needs of it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oculi.core.case import Case
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, settle
from oculi.datasets.fingerprints import take_fingerprint
from oculi.io.volumes import read_volume

_SCAN_SIZE = (64, 64)


@dataclass(frozen=True, kw_only=True)
class VolumeCheck:
    digest: str | None = None
    """Equal for copies, even in another format."""
    error: str | None = None
    """Why it cannot be used."""
    is_blank: bool = False


def check_volume(path: Path, eye: str | None) -> VolumeCheck:
    """Decode every B-scan of a volume that the manifest says is of this eye.

    problem = check_volume(Path("oct/001.dcm"), "OD").error
    """
    try:
        volume = read_volume(path, size=_SCAN_SIZE, eye=eye, fundus=False)
        settle({"the manifest": Identity(eye=eye), "the volume": Identity(eye=volume.identity.eye)})
    except UnreadableError as error:
        return VolumeCheck(digest=_digest_of_files(path), error=str(error))
    if np.ptp(volume.scans) == 0:  # blank volumes look alike without being copies
        return VolumeCheck(digest=_digest_of_files(path), is_blank=True)
    return VolumeCheck(digest=hashlib.sha256(volume.scans.tobytes()).hexdigest())


def _digest_of_files(path: Path) -> str | None:
    return min(take_fingerprint(Case(volume=path)).digests, default=None)
