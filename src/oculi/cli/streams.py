"""Standard output and error that outlive their reader, so that `| head` loses no one's work."""

import errno
import io
import sys
from typing import Any, TextIO

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # the second is what Windows reports


class _Pipe(io.FileIO):
    """After one failure it discards what it is given, as Python flushes it again at exit."""

    is_broken = False

    def write(self, content: Any) -> int:
        try:
            return len(content) if self.is_broken else super().write(content)
        except OSError as error:
            self.is_broken = True
            if error.errno not in _READER_LEFT:
                raise OSError(error.errno, error.strerror, "the command's output") from None
            return len(content)


def prepare_streams() -> None:
    """Make output UTF-8, send each line at once, and let a closed pipe raise nothing."""
    if _is_redirected(sys.stdout, sys.__stdout__):
        sys.stdout = _reopen(sys.stdout)
    if _is_redirected(sys.stderr, sys.__stderr__):
        sys.stderr = _reopen(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")


def has_reader_left() -> bool:
    """Whether the program that was reading standard output has closed it."""
    pipe = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return isinstance(pipe, _Pipe) and pipe.is_broken


def _is_redirected(stream: TextIO | None, original: TextIO | None) -> bool:
    return stream is not None and stream is original and not stream.isatty()


def _reopen(stream: TextIO) -> TextIO:
    stream.flush()
    buffer = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)
