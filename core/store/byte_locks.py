"""Locks on single bytes of a file, which belong to one handle and end with its process.

SQLite's own locks on Unix belong to the process, which loses them all when it closes any handle
on the file. Open-file-description locks do not, and SQLite's conflict with them.
"""

from __future__ import annotations

import os
import struct
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from mapfold.core.store.permissions import is_writable


class ByteLocks:
    """One handle's locks on a file's bytes, which are shared on Unix and exclusive on Windows."""

    def __init__(self, path: Path) -> None:
        self.is_writable = is_writable(path)
        # In text mode, Windows would cut off the file's last byte if that is Ctrl+Z.
        access = (os.O_RDWR if self.is_writable else os.O_RDONLY) | getattr(os, "O_BINARY", 0)
        self._handle = os.open(path, access)
        self.status = os.fstat(self._handle)

    def hold(self, offset: int) -> None:
        """On Unix, it waits while another holds the byte alone. Raises `OSError` if it cannot."""
        _set(self._handle, offset, is_held=True)

    def hold_alone(self, offset: int) -> bool:
        """False if another handle holds the byte. The file must be writable."""
        try:
            _set(self._handle, offset, is_held=True, is_alone=True)
        except (BlockingIOError, PermissionError):
            return False
        return True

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

    def _set(
        handle: int, offset: int, *, is_held: bool, is_alone: bool = True, length: int = 1
    ) -> None:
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

    # F_OFD_SETLK, F_OFD_SETLKW, F_OFD_GETLK and `struct flock`. Not every Python names them.
    _SET, _WAIT, _GET, _LAYOUT, _FIELDS = (
        (90, 91, 92, "qqihh", ("start", "length", "process", "kind", "whence"))
        if sys.platform == "darwin"
        else (37, 38, 36, "hhqqi4x", ("kind", "whence", "start", "length", "process"))
    )

    def _set(handle: int, offset: int, *, is_held: bool, is_alone: bool = False) -> None:
        kind = fcntl.F_WRLCK if is_alone else fcntl.F_RDLCK if is_held else fcntl.F_UNLCK
        fcntl.fcntl(handle, _SET if is_alone else _WAIT, _request(kind, offset, 1))

    def _test(handle: int, start: int, length: int) -> bool:
        answer = fcntl.fcntl(handle, _GET, _request(fcntl.F_WRLCK, start, length))
        return bool(struct.unpack(_LAYOUT, answer)[_FIELDS.index("kind")] != fcntl.F_UNLCK)

    @lru_cache(maxsize=16)  # Every transaction makes the same few.
    def _request(kind: int, start: int, length: int) -> bytes:
        given = {"kind": kind, "start": start, "length": length}
        return struct.pack(_LAYOUT, *(given.get(name, 0) for name in _FIELDS))
