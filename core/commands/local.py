"""The `Database` that is a workspace file."""

from __future__ import annotations

import importlib
import os
import pkgutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mapfold.core import commands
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
from mapfold.core.watch import Watch

# Importing the modules beside this one fills `COMMANDS`.
for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}")


class LocalDatabase(Database):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.file = WorkspaceFile(path)
        self._cursors = LocalCursors()
        self._running: dict[Context, Watch] = {}
        self._changed = threading.Condition()
        self._is_closing = False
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
        with self._context(database, watch or Watch()) as context:
            request = Request(fields, COMMANDS[name].options, context, self._cursors)
            with journal.recording_command(self.file, request.text("$undo", "") or None):
                return COMMANDS[name].handler(request) | {"ok": 1.0}

    def close(self) -> None:
        """Commands that other threads are running are stopped."""
        with self._changed:
            self._is_closing = True
            for watch in self._running.values():
                watch.cancel()
            self._changed.wait_for(lambda: not self._running)
        self._cursors.close_all()
        sweep_own(self.file)
        self.file.close()

    @contextmanager
    def _context(self, database: str, watch: Watch) -> Iterator[Context]:
        watch.check()
        context = Context(self.file, database, watch)
        with self._changed:
            if self._is_closing:
                raise Error(ErrorCode.FileNotOpen, f"{self.file.path.name} is closed")
            self._running[context] = watch
        try:
            yield context
        finally:
            context.release_worker()
            with self._changed:
                del self._running[context]
                self._changed.notify_all()
