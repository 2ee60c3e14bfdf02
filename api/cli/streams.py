"""stdout and stderr, set up to behave alike on every system."""

from __future__ import annotations

import errno
import io
import sys
from typing import Any, TextIO


def prepare_streams() -> None:
    """Both are UTF-8, and raise `BrokenPipeError` once their reader has left."""
    if sys.platform == "win32":
        sys.stdout, sys.stderr = _reopened(sys.stdout), _reopened(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def _reopened(stream: TextIO) -> TextIO:
    """A console keeps its own stream, and so does a caller who has replaced Python's."""
    if not stream or stream not in (sys.__stdout__, sys.__stderr__) or stream.isatty():
        return stream
    stream.flush()
    output = io.BufferedWriter(_WindowsOutput(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(output, "utf-8", line_buffering=stream is sys.__stderr__)


class _WindowsOutput(io.FileIO):
    """Windows reports a broken pipe as an invalid argument, as it does a bad file name."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from None
            raise
