"""What a workspace holds beside its databases: saved jobs, connections and history."""

from __future__ import annotations

import dataclasses
import json
import os
from itertools import groupby
from typing import Self

from mapfold.core.commands.local import LocalDatabase
from mapfold.core.connections import Connection
from mapfold.core.credentials import without_credentials
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.history import RunHistory
from mapfold.core.jobs.library import JobLibrary
from mapfold.core.jobs.query_history import QueryHistory
from mapfold.core.store import compaction
from mapfold.core.store.models import (
    CollectionRow,
    ConnectionRow,
    InputRow,
    JobRow,
    OutputRow,
    QueryRow,
    RunRow,
    VersionRow,
)
from mapfold.core.watch import Watch

_KEPT_INPUTS = 1000


class Workspace:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.database = LocalDatabase(path)
        self._file = self.database.file
        self.jobs = JobLibrary(self._file)
        self.history = RunHistory(self._file)
        self.queries = QueryHistory(self._file)
        self.path = self._file.path
        self.is_new = self._file.is_new
        self.is_read_only = self._file.is_read_only

    def connections(self) -> dict[str, Connection]:
        """The saved connections, by name."""
        with self._file.reading():
            rows = list(self._file.run(ConnectionRow.select().dicts()))
        rows.sort(key=lambda row: row["name"].casefold())
        return {row["name"]: Connection(**row) for row in rows}

    def save_connection(self, connection: Connection, replacing: str | None = None) -> None:
        """Add a connection, or put it in place of the one named `replacing`."""
        name = connection.name
        if not name.strip():
            raise Error(ErrorCode.BadValue, "a connection needs a name")
        with self._file.writing():
            if replacing is not None:
                self._file.delete(ConnectionRow, ConnectionRow.name == replacing)
            if self._file.run(ConnectionRow.select().where(ConnectionRow.name == name)):
                message = f"there is already a connection named {name}"
                raise Error(ErrorCode.NamespaceExists, message)
            self._file.run(ConnectionRow.insert(**dataclasses.asdict(connection)))

    def delete_connection(self, name: str) -> None:
        with self._file.writing():
            self._file.delete(ConnectionRow, ConnectionRow.name == name)

    def inputs(self) -> list[str]:
        """What was typed in the console, oldest first, without immediate repeats."""
        with self._file.reading():
            return [text for text, _ in groupby(without_credentials(self._inputs().values()))]

    def record_input(self, text: str) -> None:
        """Keep an input unless it holds a password, and delete earlier ones that give one away."""
        if self.is_read_only:
            return
        with self._file.writing():
            inputs = self._inputs()
            safe = set(without_credentials([*inputs.values(), text]))
            if unsafe := [number for number, each in inputs.items() if each not in safe]:
                self._file.delete(InputRow, InputRow.id.in_(unsafe))
            if text in safe:
                number = self._file.run(InputRow.insert(text=json.dumps(text)))
                self._file.delete(InputRow, InputRow.id <= number - _KEPT_INPUTS)

    def clear_history(self, watch: Watch | None = None) -> None:
        """Forget runs, versions, queries and inputs. It rewrites the file, to leave no trace."""
        with self._file.writing(watch):
            for model in (RunRow, OutputRow, VersionRow, InputRow, QueryRow):
                self._file.delete(model, True)
        compaction.rewrite(self._file, watch or Watch())

    def fingerprint(self) -> object:
        """A quick reading that differs once the collections, jobs, runs or connections do."""
        newest_run = RunRow.select(RunRow.id).order_by(RunRow.id.desc()).limit(1)
        queries = CollectionRow.select(), JobRow.select(), ConnectionRow.select(), newest_run
        with self._file.reading():
            return [list(self._file.run(query.tuples())) for query in queries]

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _inputs(self) -> dict[int, str]:
        rows = self._file.run(InputRow.select().order_by(InputRow.id))
        return {row.id: json.loads(row.text) for row in rows}
