"""A server keeps no record of a change for Undo, so the commands tell what it touched."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from mapfold.core.database import DEFAULT_DATABASE, Database
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.documents.sources import Namespace

_Command = Mapping[str, Any]


def _first(command: _Command) -> object:
    return next(iter(command.values()))


def _published(command: _Command) -> object:
    names = command.get("publish")
    return list(names.values()) if isinstance(names, dict) else None


def _renamed(command: _Command) -> object:
    database, _, collection = str(command.get("to")).partition(".")
    return {"db": database, "coll": collection}


def _job_output(command: _Command) -> object:
    if not isinstance(out := command.get("out"), dict):
        return out
    name = out.get("replace") or out.get("merge") or out.get("reduce")
    return {"db": out.get("db"), "coll": name}


def _pipeline_output(command: _Command) -> object:
    match command.get("pipeline"):
        case [*_, {"$out": into} | {"$merge": {"into": into}} | {"$merge": into}]:
            return into
    return None


_TO_FIRST = "insert update delete findandmodify create drop createindexes dropindexes collmod"
_TARGETS: dict[str, Callable[[_Command], object]] = {
    **dict.fromkeys(_TO_FIRST.split(), _first),
    "publish": _published,
    "renamecollection": _renamed,
    "dropdatabase": lambda _: "",
    "mapreduce": _job_output,
    "aggregate": _pipeline_output,
}


class Witness(Database):
    """Passes commands on, and notes the collections that they may have changed."""

    def __init__(self, database: Database, connection: str, *, is_writable: bool) -> None:
        self.is_remote, self.is_read_only = True, not is_writable
        self.touched: dict[Namespace, None] = {}
        self._database = database
        self._connection = connection

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        target = _TARGETS.get(next(iter(command), "").lower())
        named = target(command) if target and not self.is_read_only else None
        for each in named if isinstance(named, list) else [named]:
            place = each if isinstance(each, dict) else {"coll": each}
            if isinstance(name := place.get("coll"), str):
                database = str(place.get("db") or command.get("$db", DEFAULT_DATABASE))
                self.touched[Namespace(database, name, self._connection)] = None
        return self._database.command(command, watch)

    def close(self) -> None:
        """The connection is the window's to close."""
