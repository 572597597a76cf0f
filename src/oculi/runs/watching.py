"""Which files in a camera's folder are fully written.

The folder is looked at again and again, since network shares do not report their changes reliably.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from oculi.core.errors import UnreadableError
from oculi.io.discovery import find_pictures
from oculi.io.files import file_on_disk
from oculi.io.photograph import read_photograph
from oculi.runs.journal import stamp

QUIET_SECONDS = 2.0
"""A picture that can be decoded is finished once it has not changed for this long."""
PATIENCE_SECONDS = 15.0
"""Any other file is finished, and so will be reported, once it has not changed for this long."""
SECONDS_BETWEEN_LOOKS = 0.5

_UNFINISHED_SUFFIXES = {".tmp", ".part", ".partial", ".filepart", ".crdownload"}

Finished = dict[Path, object]
"""Files in natural order, each with a stamp that changes whenever the file does."""


@dataclass
class _File:
    stamp: object
    unchanged_since: float
    is_picture: bool | None = None


class Watcher:
    """Remembers since when each file below a folder has been unchanged.

    for finished in Watcher(Path("camera")).changes():
        print(len(finished))
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[Path, _File] = {}
        self._has_looked = False

    def changes(self) -> Iterator[Finished | None]:
        """All the finished files, at the start and then whenever they differ. It never ends.

        None means that the folder has gone, as when a network share drops.
        """
        self.look(time.monotonic())
        time.sleep(QUIET_SECONDS)  # so that what arrived just before a restart is not left out
        last: object = object()
        while True:
            start = time.monotonic()
            finished = self.look(start)
            seconds = time.monotonic() - start
            if finished != last:
                last = finished
                yield finished
            time.sleep(max(SECONDS_BETWEEN_LOOKS, 4 * seconds))  # a large folder less often

    def look(self, now: float) -> Finished | None:
        """The files that are finished at `now`, in seconds on any steady clock."""
        files = {path: self._follow(path, now) for path in find_pictures(self.folder)}
        if self.folder in files:  # which is how a folder that cannot be opened is reported
            return None
        self._files = files
        self._has_looked = True
        return {path: file.stamp for path, file in files.items() if _is_finished(path, file, now)}

    def _follow(self, path: Path, now: float) -> _File:
        present = stamp(path)
        known = self._files.get(path)
        if known and known.stamp == present:
            return known
        # A share's clock may be wrong, so it is trusted only for what was there at the start.
        return _File(present, now if self._has_looked else now - _age(path))


def _is_finished(path: Path, file: _File, now: float) -> bool:
    quiet = now - file.unchanged_since
    if quiet >= PATIENCE_SECONDS:
        return True
    if quiet < QUIET_SECONDS or path.suffix.lower() in _UNFINISHED_SUFFIXES:
        return False
    if file.is_picture is None:
        file.is_picture = _can_be_decoded(path)
    return file.is_picture


def _can_be_decoded(path: Path) -> bool:
    try:
        read_photograph(path, short_side=64)
    except UnreadableError:
        return False
    return True


def _age(path: Path) -> float:
    """Seconds since the file last changed, by its own times."""
    try:
        stat = file_on_disk(path).stat()
    except OSError:
        return 0
    return max(time.time() - max(stat.st_mtime, stat.st_ctime), 0)
