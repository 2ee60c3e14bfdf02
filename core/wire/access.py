"""Which of the database's commands a client may send. mapfold's own are not among them."""

from __future__ import annotations

from mapfold.core.command_effects import MAP_REDUCE, READS, TRANSACTION_FIELDS, WRITES
from mapfold.core.errors import Error, ErrorCode, unknown_command, unsupported
from mapfold.core.values.types import Document

COMMANDS = READS | WRITES | MAP_REDUCE | {"aggregate"}

_OWN_FIELDS = ("$undo", "$stored", "hidden")


def refuse_transactions(command: Document) -> None:
    if command.keys() & TRANSACTION_FIELDS:
        raise unsupported("transactions")


def check(name: str, command: Document) -> None:
    refuse_transactions(command)
    if name not in COMMANDS:
        raise unknown_command(command, COMMANDS)
    for field in _OWN_FIELDS:
        if field in command:
            raise Error(ErrorCode.IDLUnknownField, f"{name} has no option named {field}")
