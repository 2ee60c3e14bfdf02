"""SQLite's failures, in words that tell the user what to do."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import peewee
from bson.errors import BSONError, InvalidId

from mapfold.core.errors import Error, ErrorCode

_DAMAGED = '{} is damaged. "Check integrity" (the validate command) says where, and what to do'

_UNWRITTEN = "{} cannot be written: its disk is full or failing. Nothing that was saved is lost"
_MESSAGES = {
    sqlite3.SQLITE_NOTADB: "{} is not a mapfold workspace",
    sqlite3.SQLITE_CANTOPEN: "{} cannot be opened: it was moved, or its folder is not writable",
    sqlite3.SQLITE_READONLY: "{} cannot be changed: it or its folder is read-only",
    sqlite3.SQLITE_FULL: (
        "the disk that holds {} or the temporary folder is full. Nothing that was saved is lost"
    ),
    # A quota or a limit on a file's size gives these, and so does a disk too full to open it on.
    sqlite3.SQLITE_IOERR_WRITE: _UNWRITTEN,
    sqlite3.SQLITE_IOERR_SHMOPEN: _UNWRITTEN,
    sqlite3.SQLITE_IOERR_SHMSIZE: _UNWRITTEN,
    sqlite3.SQLITE_IOERR: "{} cannot be read or written: check its disk",
}

# Within a transaction, text that does not parse has come from the file.
_GARBLED = (json.JSONDecodeError, InvalidId)
_GARBLED_IN_SQLITE = ("malformed JSON", "Could not decode to UTF-8")

DATABASE_ERRORS = (sqlite3.DatabaseError, peewee.DatabaseError, *_GARBLED)
# What decoding raises for text that mapfold did not write.
UNDECODABLE = (ValueError, TypeError, LookupError, ArithmeticError, BSONError, Error)


def raise_as_error(error: Exception, path: Path) -> NoReturn:
    """Turn a fault of the file into an `Error`. A bug keeps its traceback."""
    if is_busy(error):
        raise locked_out(path) from None
    if is_damage(error):
        raise Error(ErrorCode.FileNotOpen, _DAMAGED.format(path), {"damaged": True}) from None
    code = _result_code(error)
    if message := _MESSAGES.get(code) or _MESSAGES.get(code & 0xFF):
        raise Error(ErrorCode.FileNotOpen, message.format(path)) from None
    if str(error).startswith("no such table"):
        message = "the collection or its index was dropped while it was being read"
        raise Error(ErrorCode.QueryPlanKilled, message) from None
    raise error


def attempt(connection: sqlite3.Connection, sql: str) -> bool:
    """Execute a statement. False if another's lock is in its way."""
    try:
        connection.execute(sql)
    except sqlite3.OperationalError as error:
        if not is_busy(error):
            raise
        return False
    return True


def is_busy(error: Exception) -> bool:
    return _result_code(error) & 0xFF == sqlite3.SQLITE_BUSY


def is_damage(error: Exception) -> bool:
    return (
        isinstance(error, _GARBLED)
        or _result_code(error) & 0xFF == sqlite3.SQLITE_CORRUPT
        or str(error).startswith(_GARBLED_IN_SQLITE)
    )


@contextmanager
def ignoring_damage() -> Iterator[None]:
    """For reading a cache, whose damaged parts count as absent."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise


def disk_full(path: Path) -> Error:
    return Error(ErrorCode.FileNotOpen, _MESSAGES[sqlite3.SQLITE_FULL].format(path))


def in_use(path: Path) -> Error:
    who = " and ".join(_other_users(path)) or "the other program that has it open"
    message = f"{path.name} has an older format, and must be alone to be upgraded: close {who}"
    return Error(ErrorCode.LockTimeout, message)


def locked_out(path: Path) -> Error:
    unnamed = "another program or task" if os.name == "nt" else "another task of this program"
    who = " or ".join(_other_users(path)) or unnamed
    message = f"{path.name} is being written by {who}; try again when that has finished"
    return Error(ErrorCode.LockTimeout, message)


def _result_code(error: Exception) -> int:
    while hasattr(error, "orig"):  # peewee wraps the error, at times twice.
        error = error.orig
    return int(getattr(error, "sqlite_errorcode", 0))


def _other_users(path: Path) -> list[str]:
    """SQLite does not say who holds its lock, so name those who have the file open."""
    if os.name == "nt":  # There, psutil's list of open files is slow to make and has gaps.
        return []
    import psutil  # Slow to import, and seldom needed.

    real_path = str(path.resolve())
    users = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(file.path == real_path for file in process.open_files()):
                users[process.pid] = (process.name(), process.ppid(), process.cmdline())
    return [
        f"{name} (process {pid})"
        for pid, (name, parent, arguments) in users.items()
        if pid != os.getpid() and not (parent in users and "--worker" in arguments)
    ]
