"""What could come next at the cursor. Nothing that was typed is run to find out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.javascript.input_text import skeleton
from mapfold.core.watch import Watch

_SAMPLE = 100
_LOOKS_BACK = 4000
_DIRECTIVE = re.compile(r"(?:^|\n)[ \t]*(use|show)[ \t]+(\S*)\Z")
_CHAIN = re.compile(r"(?<![\w$.])[\w$.]*\Z")
_COLLECTION = r"""\bdb\.(?:getCollection\(\s*["']([^"']+)["']\s*\)|([\w$.]+))"""
_CALL = re.compile(rf"{_COLLECTION}\.(\w+)\(")
_NAMING = re.compile(r"""\bdb(?:\.getCollection\(\s*|\[)["']([^"']*)\Z""")
_NAMED = re.compile(r"""\bdb(?:\.getCollection\([^()]*\)|\[[^\]]*\])\s*\Z""")


def complete(
    text: str, database: Database, members: Callable[[list[str]], list[str]], watch: Watch
) -> tuple[int, list[str]]:
    """Where the unfinished word starts, and the words that could replace it."""
    word, names = _candidates(text[-_LOOKS_BACK:], database, members, watch)
    return len(text) - len(word), sorted({name for name in names if name.startswith(word)})


def _candidates(
    text: str, database: Database, members: Callable[[list[str]], list[str]], watch: Watch
) -> tuple[str, list[str]]:
    if found := _DIRECTIVE.search(text):
        if found[1] == "show":
            return found[2], ["collections", "databases", "dbs", "roles", "tables", "users"]
        listed = database.command({"listDatabases": 1, "$db": "admin"}, watch)["databases"]
        return found[2], [entry["name"] for entry in listed]
    if found := _NAMING.search(text):
        listed = database.fetch({"listCollections": 1}, watch)
        return found[1], [entry["name"] for entry in listed]
    found = _CHAIN.search(text)
    assert found
    chain, before = found[0], text[: found.start()]
    *path, word = chain.split(".")
    calls = list(_CALL.finditer(before))
    if path == [""]:
        if _NAMED.search(before):
            return word, members(["DBCollection", "prototype"])
        kind = {"find": "DBQuery", "aggregate": "DBCommandCursor"}.get(
            calls[-1][3] if calls else ""
        )
        return word, members([kind, "prototype"]) if kind else []
    inside = skeleton(before[calls[-1].end() :]) if calls else ")"
    if inside.count("(") < inside.count(")"):
        return word, members(path)
    fields = _fields(database, calls[-1][1] or calls[-1][2], watch)
    if path[:1] == ["this"]:
        return chain.removeprefix("this."), fields
    if before.endswith(("'", '"')):
        return chain.removeprefix("$"), fields
    if path:
        return word, members(path)
    is_key = before.rstrip().endswith(("{", ",")) and inside.count("{") > inside.count("}")
    return word, [name for name in fields if "." not in name] if is_key else members([])


def _fields(database: Database, collection: str, watch: Watch) -> list[str]:
    with suppress(Error):  # What was typed need not be a collection's name.
        reply = database.command({"find": collection, "limit": _SAMPLE}, watch)
        return list({path for row in database.rows(reply, watch) for path in _paths(row)})
    return []


def _paths(value: Any, prefix: str = "") -> Iterator[str]:
    if type(value) is list:
        for item in value[:_SAMPLE]:
            yield from _paths(item, prefix)
    elif type(value) is dict:
        for name, item in value.items():
            yield prefix + name
            yield from _paths(item, f"{prefix}{name}.")
