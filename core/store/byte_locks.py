"""Locks on single bytes of a file, which belong to one handle and end with its process.

SQLite's own locks on Unix belong to the process, which loses them all when it closes any handle
on the file. Open-file-description locks do not, and SQLite's conflict with them.
"""

from __future__ import annotations

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path


class ByteLocks:
    """One handle's locks on a file's bytes, which are shared on Unix and exclusive on Windows."""

    def __init__(self, path: Path) -> None:
        self._handle = os.open(path, os.O_RDONLY)
        self.status = os.fstat(self._handle)

    def hold(self, offset: int) -> None:
        with suppress(OSError):  # Where it cannot be locked, it cannot be tested either.
            _set(self._handle, offset, is_held=True)

    def release(self, offset: int) -> None:
        with suppress(OSError):
            _set(self._handle, offset, is_held=False)

    def is_taken(self, start: int, length: int = 1) -> bool | None:
        """Whether another handle holds any of these bytes. None if the file system cannot say."""
        try:
            return length > 0 and _test(self._handle, start, length)
        except OSError:
            return None

    def close(self) -> None:
        os.close(self._handle)


if sys.platform == "win32":
    import msvcrt

    def _set(handle: int, offset: int, *, is_held: bool, length: int = 1) -> None:
        os.lseek(handle, offset, os.SEEK_SET)
        msvcrt.locking(handle, msvcrt.LK_NBLCK if is_held else msvcrt.LK_UNLCK, length)

    def _test(handle: int, start: int, length: int) -> bool:
        try:
            _set(handle, start, is_held=True, length=length)
        except PermissionError:
            return True
        _set(handle, start, is_held=False, length=length)
        return False

else:
    import fcntl

    # F_OFD_SETLK, F_OFD_GETLK and `struct flock`. Not every build of Python names the first two.
    _SET, _GET, _LAYOUT, _FIELDS = (
        (90, 92, "qqihh", ("start", "length", "process", "kind", "whence"))
        if sys.platform == "darwin"
        else (37, 36, "hhqqi4x", ("kind", "whence", "start", "length", "process"))
    )

    def _set(handle: int, offset: int, *, is_held: bool) -> None:
        _call(handle, _SET, kind=fcntl.F_RDLCK if is_held else fcntl.F_UNLCK, start=offset)

    def _test(handle: int, start: int, length: int) -> bool:
        return _call(handle, _GET, kind=fcntl.F_WRLCK, start=start, length=length) != fcntl.F_UNLCK

    def _call(handle: int, command: int, *, kind: int, start: int, length: int = 1) -> int:
        given = {"kind": kind, "start": start, "length": length}
        request = struct.pack(_LAYOUT, *(given.get(name, 0) for name in _FIELDS))
        answer = struct.unpack(_LAYOUT, fcntl.fcntl(handle, command, request))
        return int(answer[_FIELDS.index("kind")])
