"""Which collections a task wrote on a server, where there is no undo journal to ask."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mapfold.core.database import Database, DatabaseView
from mapfold.core.namespace import Namespace
from mapfold.core.remote.targets import targets_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class WriteTrackingDatabase(DatabaseView):
    """A `Database` that notes the collections which its commands may have changed."""

    def __init__(self, database: Database, connection: str, *, is_writable: bool) -> None:
        super().__init__(database)
        self.is_read_only = not is_writable
        self.touched: dict[Namespace, None] = {}
        self._connection = connection

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        if not self.is_read_only:
            for database, name in targets_of(command):
                self.touched[Namespace(database, name, self._connection)] = None
        return super().command(command, watch)
