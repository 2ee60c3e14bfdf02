"""The collections that a command may change."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.mapreduce.request import OutOption
from mapfold.core.namespace import DEFAULT_DATABASE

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
    try:
        out = OutOption.parse(command.get("out"))
    except Error:
        return None
    return {"db": out.database, "coll": out.collection or None}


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


def targets_of(command: _Command) -> Iterator[tuple[str, str]]:
    """Each one's database and name. The name is empty for a whole database."""
    target = _TARGETS.get(next(iter(command), "").lower())
    named = target(command) if target else None
    for each in named if isinstance(named, list) else [named]:
        place = each if isinstance(each, dict) else {"coll": each}
        if isinstance(name := place.get("coll"), str):
            yield str(place.get("db") or command.get("$db", DEFAULT_DATABASE)), name
