"""A URI's read preference and concerns, which pymongo leaves out of a plain command."""

from __future__ import annotations

from collections.abc import Callable

from pymongo import read_preferences as modes

from mapfold.core.command_effects import MAP_REDUCE, READS, may_write
from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.client import Client
from mapfold.core.values.types import Document

Preference = (
    modes.Primary
    | modes.PrimaryPreferred
    | modes.Secondary
    | modes.SecondaryPreferred
    | modes.Nearest
)

QUERIES = frozenset({"find", "count", "distinct", "aggregate"})
_MODES: dict[str, Callable[..., Preference]] = {
    "primaryPreferred": modes.PrimaryPreferred,
    "secondary": modes.Secondary,
    "secondaryPreferred": modes.SecondaryPreferred,
    "nearest": modes.Nearest,
}


def with_concerns(client: Client, command: Document) -> Document:
    name = next(iter(command))
    concerns = {}
    if may_write(name, command):
        if client.write_concern.acknowledged:  # With w=0, a failed write would pass for done.
            concerns["writeConcern"] = client.write_concern.document
    elif name in QUERIES:
        concerns["readConcern"] = client.read_concern.document
    return command | {n: value for n, value in concerns.items() if value and n not in command}


def preference(client: Client, command: Document) -> Preference:
    name = next(iter(command))
    if name not in READS | MAP_REDUCE | QUERIES or may_write(name, command):
        return modes.Primary()
    given = Options(name, command, command).document("$readPreference", {})
    wanted = given or client.read_preference.document
    if (mode := str(wanted.get("mode"))) == "primary":
        return modes.Primary()
    if mode not in _MODES:
        raise Error(ErrorCode.FailedToParse, f"$readPreference has no mode named {mode}")
    return _MODES[mode](wanted.get("tags"), wanted.get("maxStalenessSeconds", -1))
