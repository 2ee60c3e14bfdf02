"""SQLite's failures, in words that tell the user what to do."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import peewee

from mapfold.core.errors import Error, ErrorCode

_MESSAGES = {
    sqlite3.SQLITE_NOTADB: "{} is not a mapfold workspace",
    sqlite3.SQLITE_CANTOPEN: "{} cannot be opened: it was moved, or its folder is not writable",
    sqlite3.SQLITE_CORRUPT: "{} is damaged",
    sqlite3.SQLITE_READONLY: "{} cannot be changed: it or its folder is read-only",
    sqlite3.SQLITE_FULL: "the disk that holds {} is full; nothing was changed",
    sqlite3.SQLITE_IOERR: "{} cannot be read or written: check its disk",
}


DATABASE_ERRORS = (sqlite3.DatabaseError, peewee.DatabaseError)


def raise_plainly(error: Exception, path: Path) -> NoReturn:
    """Turn a fault of the file into an `Error`. A bug keeps its traceback."""
    if is_busy(error):
        raise locked_out(path) from None
    if message := _MESSAGES.get(_result_code(error)):
        raise Error(ErrorCode.FileNotOpen, message.format(path)) from None
    if str(error).startswith("no such table"):
        message = "the collection or its index was dropped while it was being read"
        raise Error(ErrorCode.QueryPlanKilled, message) from None
    raise error


def is_busy(error: Exception) -> bool:
    return _result_code(error) == sqlite3.SQLITE_BUSY


def locked_out(path: Path) -> Error:
    who = " or ".join(_other_users(path)) or "another task of this program"
    message = f"{path.name} is being written by {who}; try again when that has finished"
    return Error(ErrorCode.LockTimeout, message)


def _result_code(error: Exception) -> int:
    while hasattr(error, "orig"):  # peewee wraps the error, at times twice.
        error = error.orig
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _other_users(path: Path) -> list[str]:
    """SQLite does not say who holds its lock, so name those who have the file open."""
    import psutil  # Slow to import, and seldom needed.

    real_path = str(path.resolve())
    users = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(file.path == real_path for file in process.open_files()):
                users[process.pid] = (process.name(), process.ppid(), process.cmdline())
    return [
        f"{name} (process {pid})"
        for pid, (name, parent, arguments) in users.items()
        if pid != os.getpid() and not (parent in users and "--worker" in arguments)
    ]
