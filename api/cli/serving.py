"""The subcommand that offers a workspace to MongoDB's clients."""

from __future__ import annotations

import getpass
import os
import sys
import time
from argparse import Namespace
from pathlib import Path

import mapfold
from mapfold.cli.status import Status
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch

_VARIABLE = "MAPFOLD_PASSWORD"


def serve(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.core.wire.server import Server

    if "://" in str(arguments.workspace):
        raise Error(ErrorCode.BadValue, "serve takes a workspace file, not a URI")
    path, user = Path(arguments.workspace), arguments.user
    password = None if user is None else _password(user)
    watch.check()
    note = "" if path.exists() else ", a new workspace"
    with (
        mapfold.open(path) as database,
        Server(database, port=arguments.port or 0, user=user, password=password) as server,
    ):
        print(server.uri, flush=True)
        status.say(f"serving {path}{note}; Ctrl+C stops")
        while not watch.cancelled:
            time.sleep(0.1)


def _password(user: str) -> str:
    if _VARIABLE in os.environ:
        return os.environ.pop(_VARIABLE)  # So that JavaScript's processes do not inherit it.
    if not sys.stdin.isatty():
        message = f"--user needs a password: set {_VARIABLE}, or run this in a terminal"
        raise Error(ErrorCode.BadValue, message)
    try:
        return getpass.getpass(f"Password for {user}: ")
    except EOFError:
        raise Error(ErrorCode.BadValue, "no password was given") from None
