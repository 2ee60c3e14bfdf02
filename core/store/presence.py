"""The locks by which an open workspace shows itself to every other opening, in any container."""

from __future__ import annotations

import hashlib
import os
import secrets
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.byte_locks import ByteLocks
from mapfold.core.store.transaction_locks import TransactionLocks

# SQLite takes itself for the last user, and deletes the log, if nobody holds the first of these
# in the file. It takes itself for the first, and resets the log's index, without the second there.
_SQLITE_READER = 2**30 + 2
_SQLITE_INDEX_USER = 128

# Ranges of mapfold's own, beyond any workspace's end, yet where Windows can seek to.
_SPAN = 2**40
_OWNERS = 2**42  # In the file: a byte for each opening.
_PARTNERS = _OWNERS + _SPAN  # In the file, a byte for its name; in the log's index, for the file.
_COMPUTERS = _PARTNERS + _SPAN  # In a file on a network drive: a byte for the one that has it open.

# Windows keeps locks with their handles, and lets nobody rename or delete an open file.
_IS_UNIX = os.name != "nt"

_mutex = threading.RLock()  # The garbage collector may close one workspace while another opens.
_present: dict[tuple[int, int], FileLocks] = {}


class FileLocks:
    """A process's locks on one file. Openings share them, as closing a handle ends SQLite's."""

    def __init__(self, path: Path, name: int) -> None:
        self._path = path
        self._name = name
        self._file = ByteLocks(path)
        self.transactions = TransactionLocks()
        self._log: dict[str, tuple[int, int] | None] = {}
        self._identity = (self._file.status.st_dev, self._file.status.st_ino)
        self._owners: set[str] = set()

    @classmethod
    def enter(cls, path: Path, *, writes: bool, computer: str | None) -> tuple[FileLocks, str]:
        """Call it before SQLite reads the file. The text is the new opening's name as an owner."""
        folded = unicodedata.normalize("NFC", path.name).casefold()
        name = _partner(path.parent.stat().st_ino, folded)
        with _mutex:
            locks = _present.get(_identity(path) or (0, 0)) or cls(path, name)
            _present[locks._identity] = locks
            offset = secrets.randbelow(_SPAN)
            locks._owners.add(owner := str(offset))
            try:
                locks._file.hold(_OWNERS + offset)
                if computer and not locks._claim_for(computer):
                    message = f"{path} is open on another computer; close it there first"
                    raise Error(ErrorCode.FileNotOpen, message)
                if writes and _IS_UNIX and not locks._claim(name):
                    message = f"{path} is still open under another name; close it there first"
                    raise Error(ErrorCode.FileNotOpen, message)
            except (Error, OSError):
                locks.leave(owner)
                raise
        return locks, owner

    def guard_log(self) -> None:
        """Call it once SQLite has the log open."""
        with _mutex, suppress(FileNotFoundError):  # A read-only workspace may have none.
            if _IS_UNIX and not self.transactions.index:
                self.transactions.index = index = ByteLocks(Path(f"{self._path}-shm"))
                index.hold(_SQLITE_INDEX_USER)
                index.hold(_partner(self._file.status.st_ino))
                self._file.hold(_SQLITE_READER)
                self._log = {each: _identity(each) for each in _log_of(self._path)}

    def has_ended(self, owner: str) -> bool:
        with _mutex:
            if owner in self._owners:
                return False
            return not owner.isdecimal() or self._file.is_taken(_OWNERS + int(owner)) is False

    def has_moved(self) -> bool:
        """Whether its path has stopped leading to this file."""
        return _IS_UNIX and _identity(self._path) != self._identity

    def has_lost_log(self) -> bool:
        return any(_identity(path) != identity for path, identity in self._log.items())

    def leave(self, owner: str, *, is_log_empty: bool = False) -> None:
        """Call it just before SQLite's last connection closes, which then may delete the log."""
        with _mutex:
            if owner not in self._owners:
                return
            self._owners.remove(owner)
            self._file.release(_OWNERS + int(owner))
            if self._owners:
                return
            # SQLite leaves the log of a file that has moved.
            if is_log_empty and self.has_moved() and not self._file.is_taken(_OWNERS, _SPAN):
                for path, identity in self._log.items():
                    if _identity(path) == identity:
                        with suppress(OSError):
                            Path(path).unlink()
            self._close()

    def _close(self) -> None:
        del _present[self._identity]
        self._owners.clear()
        for locks in filter(None, (self.transactions.index, self._file)):
            locks.close()
        self.transactions.index = None

    def _claim_for(self, computer: str) -> bool:
        """The log's index is shared memory, which two computers cannot share."""
        own = _COMPUTERS + _partner(computer) % _SPAN
        self._file.hold(own)
        return not _has_other_partner(self._file, own)

    def _claim(self, name: int) -> bool:
        """SQLite finds the log by the file's name. Two logs for a file, or the reverse, ruin it."""
        self._file.hold(self._name)
        if name != self._name or _has_other_partner(self._file, name):
            return False
        if len(self._owners) == 1:
            with suppress(FileNotFoundError):
                index = ByteLocks(Path(f"{self._path}-shm"))
                is_foreign = _has_other_partner(index, _partner(self._file.status.st_ino))
                index.close()
                # The file that was here is still open, and keeps its log through its handles.
                for path in _log_of(self._path) if is_foreign else ():
                    Path(path).unlink(missing_ok=True)
        return True


def _log_of(path: Path) -> list[str]:
    return [f"{path}-wal", f"{path}-shm"]


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _partner(*facts: object) -> int:
    return _PARTNERS + int.from_bytes(hashlib.sha256(ascii(facts).encode()).digest()) % _SPAN


def _has_other_partner(locks: ByteLocks, own: int) -> bool:
    """Whether any other byte of the range that `own` is in is taken."""
    below = own % _SPAN
    return bool(locks.is_taken(own - below, below) or locks.is_taken(own + 1, _SPAN - below - 1))


def _forget_all() -> None:
    """A forked child would otherwise keep its parent's locks alive."""
    global _mutex
    _mutex = threading.RLock()
    for locks in list(_present.values()):
        locks._close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
