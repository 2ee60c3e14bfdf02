"""Ending a session's work on a server."""

from __future__ import annotations

from contextlib import suppress

from pymongo.errors import OperationFailure, PyMongoError
from pymongo.read_preferences import Nearest

from mapfold.core.errors import Error
from mapfold.core.remote.client import Client
from mapfold.core.values.types import Document


def kill_session(client: Client, session: Document) -> None:
    """Atlas's shared tiers refuse `killSessions`, but let users kill their own operations."""

    def ask(command: Document) -> Document:
        return client.admin.command(command, read_preference=Nearest())

    with suppress(PyMongoError):  # The caller sees whether the work ends.
        try:
            ask({"killSessions": [session]})
        except OperationFailure:
            for each in ask({"currentOp": 1, "$ownOps": True, "lsid.id": session["id"]})["inprog"]:
                ask({"killOp": 1, "op": each["opid"]})


def still_running(stop: Error) -> Error:
    """The error of a Stop, or of a time limit, after which the command has not ended."""
    message = f"{stop.message}, but the server has not confirmed it and may still be working"
    return Error(stop.code, message, {"stillRunning": True})
