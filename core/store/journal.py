"""What the commands under one undo token have changed. It lasts until the workspace closes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import orjson
from peewee import fn
from zlib_ng.zlib_ng import crc32

from mapfold.core.errors import Error
from mapfold.core.store.collection import Collection
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import StepRow

_token: ContextVar[str | None] = ContextVar("undo token", default=None)


@contextmanager
def recording(token: str | None) -> Iterator[None]:
    """What this thread writes meanwhile can be undone, unless the token is None."""
    earlier = _token.set(token)
    try:
        yield
    finally:
        _token.reset(earlier)


@contextmanager
def recording_command(file: WorkspaceFile, token: str | None) -> Iterator[None]:
    """This also notes a token with nothing to undo, to tell it from one whose steps are gone."""
    earlier = _token.set(token)
    try:
        yield
    finally:
        _token.reset(earlier)
        if token:
            file.idle_tokens.discard(token)
            with suppress(Error), file.reading():
                if not has_steps(file, token):
                    file.idle_tokens.add(token)


def has_steps(file: WorkspaceFile, token: str) -> bool:
    sql = "SELECT 1 FROM undo_step WHERE owner = ? AND token = ? LIMIT 1"
    return bool(file.execute(sql, (file.owner, token)).fetchall())


def is_recording() -> bool:
    return _token.get() is not None


def record(collection: Collection, kind: str, *facts: Any) -> None:
    """A step is part of its write's transaction, and so is rolled back with it."""
    if token := _token.get():
        sql = "INSERT INTO undo_step (owner, token, collection, kind, facts) VALUES (?, ?, ?, ?, ?)"
        row = (collection.file.owner, token, collection.id, kind, orjson.dumps(facts).decode())
        collection.file.execute(sql, row)


def fingerprint(body: str | None) -> int | None:
    return None if body is None else len(body) << 32 | crc32(body.encode())


def collection_ids(file: WorkspaceFile, token: str) -> list[int]:
    query = StepRow.select(StepRow.collection).where(_under(file, token)).distinct()
    return [row.collection for row in file.run(query)]


def take_steps(file: WorkspaceFile, token: str) -> Iterator[tuple[int, str, list[Any]]]:
    """Remove the steps one by one, latest first. Those recorded meanwhile stay."""
    [(latest,)] = file.run(StepRow.select(fn.MAX(StepRow.id)).tuples())
    earlier = StepRow.select().where(_under(file, token), StepRow.id <= (latest or 0))
    while steps := list(file.run(earlier.order_by(StepRow.id.desc()).limit(1))):
        [step] = steps
        file.delete(StepRow, StepRow.id == step.id)
        yield step.collection, step.kind, orjson.loads(step.facts)


def forget(file: WorkspaceFile, token: str) -> None:
    file.idle_tokens.discard(token)
    file.delete(StepRow, _under(file, token))


def owners(file: WorkspaceFile) -> list[str]:
    return [row.owner for row in file.run(StepRow.select(StepRow.owner).distinct())]


def forget_owner(file: WorkspaceFile, owner: str) -> None:
    file.delete(StepRow, StepRow.owner == owner)


def is_needed(collection: Collection) -> bool:
    query = StepRow.select(StepRow.id).where(StepRow.collection == collection.id).limit(1)
    return bool(collection.file.run(query))


def _under(file: WorkspaceFile, token: str) -> Any:
    return (StepRow.owner == file.owner) & (StepRow.token == token)
