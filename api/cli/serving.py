"""The subcommand that offers a workspace to MongoDB's clients."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path

import mapfold
from mapfold.cli.password import password_for
from mapfold.cli.status import Status
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch


def serve(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.core.wire.server import WireServer

    if "://" in str(arguments.workspace):
        reason = "clients can connect to that server themselves"
        raise Error(ErrorCode.BadValue, f"serve takes a workspace file, not a URI: {reason}")
    path, user = Path(arguments.workspace), arguments.user
    password = None if user is None else password_for(user)
    watch.check()
    note = "" if path.exists() else ", a new workspace"
    with (
        mapfold.open(path) as database,
        WireServer(database, port=arguments.port or 0, user=user, password=password) as server,
    ):
        print(server.uri, flush=True)
        status.say(f"serving {path}{note}; Ctrl+C stops")
        while not watch.cancelled:
            time.sleep(0.1)
