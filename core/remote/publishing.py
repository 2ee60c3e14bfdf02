"""`publish` on a server: moving hidden collections into their targets.

A new or replaced collection is published by a rename, in one step. A server has no such step for
adding to a collection, so `_id`s are checked first, and an addition that it refuses is taken back.
A source that is spooled on the client can only be added, and so can `system.js`, to which a server
renames nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, filterfalse
from typing import Any

from mapfold.core.command_options import Options
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.javascript.notation import brief
from mapfold.core.namespace import STORED_FUNCTIONS
from mapfold.core.rejections import explained
from mapfold.core.remote.confirmation import FROM_PRIMARY, confirmed, on_primary
from mapfold.core.remote.rights import permitted_listing
from mapfold.core.remote.writes import VERBATIM
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BATCH = 2000


@dataclass
class _Move:
    db: Database
    source: str
    target: str
    written: int = 0
    duplicates: int = 0
    is_unsure: bool = False  # A write has had no answer.

    def batches(self, watch: Watch, **options: Any) -> Generator[list[Document], None, None]:
        """The source's documents, always in the same order. A batch has 16 MB at most."""
        find = {"find": self.source, "batchSize": _BATCH, "hint": {"$natural": 1}, **options}
        cursor = self.db.command(find | FROM_PRIMARY, watch)["cursor"]
        return self.db.batches(cursor, watch, lambda: _BATCH)

    def write(self, command: Document, watch: Watch, *, skipping: bool = False) -> Document:
        watch.check()
        self.is_unsure = True
        reply = self.db.command(command | {VERBATIM: True}, watch)
        self.is_unsure = False
        self.written += reply["n"]
        for fault in confirmed(reply).get("writeErrors", ()):
            if not skipping or fault["code"] != ErrorCode.DuplicateKey:
                details = {"collection": self.target, "keyValue": fault.get("keyValue", {})}
                raise Error(fault["code"], explained(fault["errmsg"], fault), details)
        return reply


def publish(
    db: Database,
    command: Options,
    exists: Callable[[str], bool],
    spooled: Callable[[str], Document | None],
    watch: Watch,
) -> Document:
    """`db` is a view on the command's database, and `exists` knows its hidden collections too.

    `spooled` gives the refused `create` of a source that is kept on the client.
    """
    names, policy = command.document("publish"), command.text("onDuplicate", "fail")
    if policy not in _ADDITIONS:
        raise Error(ErrorCode.BadValue, f"onDuplicate is one of {', '.join(_ADDITIONS)}")
    targets, drop = Options("publish", names, names), command.flag("drop")
    moves = [_Move(db, name, targets.text(name)) for name in names]
    creations = {move.target: create for move in moves if (create := spooled(move.source))}
    for name in filter(exists, creations) if drop else ():
        message = f"replacing {name} needs the right to create collections; add to it instead"
        raise Error(ErrorCode.Unauthorized, message)
    for name in filterfalse(exists, creations):
        confirmed(db.command(creations[name] | {"create": name}, watch))
    additions = [m for m in moves if m.target in creations or (exists(m.target) and not drop)]
    functions = [m for m in moves if m.target == STORED_FUNCTIONS and m not in additions]
    renames = [move for move in moves if move not in additions + functions]
    sizes = [db.adding(FROM_PRIMARY).count(move.source, watch) for move in renames]
    for move in additions:
        _require_room(move, watch)
        if policy == "fail":
            _require_new_ids(move, watch)
    try:
        for move in additions:
            with closing(move.batches(watch)) as batches:
                for batch in batches:
                    _ADDITIONS[policy](move, batch, watch)
                    watch.progress("adding", move.written, 0)
            _copy_indexes(move, watch)
        watch.check()
        for move, size in zip(renames, sizes, strict=True):
            source, target = (f"{db.default_database}.{n}" for n in (move.source, move.target))
            reply = db.command({"renameCollection": source, "to": target, "dropTarget": drop})
            move.written, move.is_unsure = size, "writeConcernError" in reply
            confirmed(reply)
        for move in functions:
            _overwrite(move)
    except Error as error:
        if policy == "fail" and not watch.cancelled and not any(m.is_unsure for m in additions):
            for move in additions:
                _roll_back(move)
        changed = [move.target for move in moves if move.written or move.is_unsure]
        raise with_partial_writes(error, changed) from None
    for move in additions + functions:
        db.command({"drop": move.source})
    return {"landed": [{"n": m.written, "nDuplicates": m.duplicates} for m in moves], "ok": 1.0}


def _require_room(move: _Move, watch: Watch) -> None:
    """A capped collection makes room by deleting its oldest documents."""
    db = on_primary(move.db)
    listed = permitted_listing(db, move.target, watch)
    options = listed.get("options", {})
    if listed and "options" not in listed:
        with ignoring(ErrorCode.Unauthorized):
            options = db.command({"collStats": move.target}, watch)
    if not options.get("capped"):
        return
    held, new = (db.command({"collStats": name}, watch) for name in (move.target, move.source))
    is_too_many = 0 < held.get("max", 0) < held["count"] + new["count"]
    if is_too_many or held["size"] + new["size"] > held["maxSize"]:
        message = f"{move.target} is capped, and would delete documents to make room for these"
        raise Error(ErrorCode.InvalidOptions, message)


def _with_ids(batch: list[Document]) -> Document:
    return {"_id": {"$in": [document["_id"] for document in batch]}}


def _require_new_ids(move: _Move, watch: Watch) -> None:
    with closing(move.batches(watch, projection={"_id": 1})) as batches:
        for batch in batches:
            find = {"find": move.target, "filter": _with_ids(batch), "projection": {"_id": 1}}
            reply = move.db.command(find | {"limit": 1, "singleBatch": True} | FROM_PRIMARY, watch)
            if taken := reply["cursor"]["firstBatch"]:
                message = f"E11000 duplicate key error: {move.target} has {brief(taken[0])} already"
                details = {"collection": move.target, "keyValue": taken[0]}
                raise Error(ErrorCode.DuplicateKey, message, details)


def _insert(move: _Move, batch: list[Document], watch: Watch) -> None:
    move.write({"insert": move.target, "documents": batch}, watch)


def _skip(move: _Move, batch: list[Document], watch: Watch) -> None:
    insert = {"insert": move.target, "documents": batch, "ordered": False}
    move.duplicates += len(move.write(insert, watch, skipping=True).get("writeErrors", ()))


def _replace(move: _Move, batch: list[Document], watch: Watch) -> None:
    updates = [{"q": {"_id": {"$eq": each["_id"]}}, "u": each, "upsert": True} for each in batch]
    reply = move.write({"update": move.target, "updates": updates}, watch)
    move.duplicates += len(batch) - len(reply.get("upserted", ()))


_ADDITIONS = {"fail": _insert, "skip": _skip, "replace": _replace}


def _overwrite(move: _Move) -> None:
    """Make a small target the same as its source. What both have is never absent."""
    watch = Watch()
    batches = list(move.batches(watch))
    documents = list(chain.from_iterable(batches))
    for batch in filter(None, batches):
        _replace(move, batch, watch)
    others = {"q": {"$nor": [_with_ids(documents)]}, "limit": 0}
    move.write({"delete": move.target, "deletes": [others]}, watch)
    move.written, move.duplicates = len(documents), 0


def _copy_indexes(move: _Move, watch: Watch) -> None:
    specs = move.db.fetch({"listIndexes": move.source, **FROM_PRIMARY}, watch)
    if wanted := [spec for spec in specs if spec["name"] != "_id_"]:
        confirmed(move.db.command({"createIndexes": move.target, "indexes": wanted}, watch))


def _roll_back(move: _Move) -> None:
    """The inserts were ordered, so those that landed are the source's first."""
    if not move.written:
        return
    try:
        with closing(move.batches(Watch(), projection={"_id": 1}, limit=move.written)) as batches:
            for batch in batches:
                delete = {"delete": move.target, "deletes": [{"q": _with_ids(batch), "limit": 0}]}
                move.written -= confirmed(move.db.command(delete))["n"]
    except Error:
        move.is_unsure = True


def with_partial_writes(error: Error, changed: list[str]) -> Error:
    """The error, saying which collections were left partly written."""
    if not changed:
        return error
    first, newline, rest = error.message.partition("\n")
    message = f"{first}; some documents may have landed in {', '.join(changed)}{newline}{rest}"
    return Error(error.code, message, {**error.details, "landedIn": changed})
