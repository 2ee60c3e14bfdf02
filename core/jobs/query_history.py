"""The queries that were last run on each collection."""

from __future__ import annotations

import json
from dataclasses import asdict

from mapfold.core.credentials import has_credentials
from mapfold.core.jobs.queries import TypedQuery
from mapfold.core.namespace import Namespace
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import QueryRow
from mapfold.core.watch import Watch

_PER_COLLECTION = 30
_IN_ALL = 3000
_LONGEST = 20_000


class QueryHistory:
    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file

    def latest(self, source: Namespace) -> list[TypedQuery]:
        """Newest first."""
        own = QueryRow.select().where(QueryRow.source == _key(source)).order_by(QueryRow.id.desc())
        with self._file.reading():
            rows = self._file.run(own) if self._file.version > 1 else []
            return [TypedQuery.from_json(json.loads(row.query)) for row in rows]

    def record(self, source: Namespace, query: TypedQuery, watch: Watch | None = None) -> None:
        """Put it first, unless it is empty, is very long or may hold a password."""
        text, is_own = json.dumps(asdict(query)), QueryRow.source == _key(source)
        if self._file.is_read_only or query == TypedQuery() or len(text) > _LONGEST:
            return
        if has_credentials(query.filter):
            return
        with self._file.writing(watch):
            self._file.delete(QueryRow, is_own & (QueryRow.query == text))
            self._file.run(QueryRow.insert(source=_key(source), query=text))
            newest = QueryRow.select(QueryRow.id).order_by(QueryRow.id.desc())
            for old in (newest.where(is_own).offset(_PER_COLLECTION), newest.offset(_IN_ALL)):
                self._file.delete(QueryRow, QueryRow.id.in_(old))

    def move(self, old: Namespace, new: Namespace) -> None:
        """Give a renamed collection its queries."""
        if self._file.is_read_only:
            return
        with self._file.writing():
            self._file.run(QueryRow.update(source=_key(new)).where(QueryRow.source == _key(old)))


def _key(source: Namespace) -> str:
    return json.dumps([source.connection, source.database, source.collection])
