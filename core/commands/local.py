"""The `Database` that is a workspace file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from mapfold.core.commands.cursors import LocalCursors
from mapfold.core.commands.request import COMMANDS, Request
from mapfold.core.database import Database, canonical_command
from mapfold.core.errors import Error, ErrorCode, unknown_command
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.query.context import Context
from mapfold.core.store import journal
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.sweep import sweep_abandoned, sweep_own
from mapfold.core.values.depth import refusing_depth
from mapfold.core.values.types import Document
from mapfold.core.watch import RunningCommands, Watch


class LocalDatabase(Database):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.file = WorkspaceFile(path)
        self._cursors = LocalCursors()
        self._running = RunningCommands(self.file.path.name)
        sweep_abandoned(self.file)

    @refusing_depth()
    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        fields = canonical_command(command, watch)
        name = next(iter(fields), "")
        if name not in COMMANDS:
            raise unknown_command(fields, COMMANDS)
        database = fields.get("$db", DEFAULT_DATABASE)
        if type(database) is not str:
            raise Error(ErrorCode.TypeMismatch, "$db must be a database's name")
        watch = watch or Watch()
        watch.check()
        with self._running.track(watch), closing(Context(self.file, database, watch)) as context:
            request = Request(fields, COMMANDS[name].options, context, self._cursors)
            with journal.recording_command(self.file, request.text("$undo", "") or None):
                return COMMANDS[name].handler(request) | {"ok": 1.0}

    def close(self) -> None:
        """Commands that other threads are running are stopped."""
        self._running.close()
        self._cursors.close_all()
        sweep_own(self.file)
        self.file.close()
