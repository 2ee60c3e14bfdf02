"""What the shell's worker asks of its parent, and how long it has to stop."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mapfold.core.command_effects import MAP_REDUCE
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.input_text import as_javascript
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.rejections import explained
from mapfold.core.shell.loading import read_loaded
from mapfold.core.shell.steps import with_lasting_names
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_GRACE_SECONDS = 0.5

# Failures of a workspace that a script written for MongoDB has no reason to look for.
_WORKSPACE_REFUSALS = frozenset(
    {
        *(ErrorCode.CommandNotSupported, ErrorCode.CommandNotFound, ErrorCode.IDLUnknownField),
        *(ErrorCode.FileNotOpen, ErrorCode.FileStreamFailed, ErrorCode.LockTimeout),
    }
)


class CallStack(NamedTuple):
    """The input's lines that led to a call, innermost first. The call may be in a loaded file."""

    lines: tuple[int, ...] = ()
    is_loaded: bool = False


@dataclass
class Screen:
    """What a front end can do besides printing. Without `show_table`, a table is printed."""

    clear: Callable[[], object] = lambda: None
    show_table: Callable[[list[Document]], object] | None = None


class ShellHost(Watch):
    """The parent's services to the shell, and a watch that lets a stopped script unwind first.

    Every request after a cancel is answered with None, which JavaScript turns into a throw.
    """

    def __init__(self, database: Database, name: str, folder: Path, is_job: bool) -> None:
        super().__init__()
        self.database_name = name
        self.last_job: Document | None = None
        self.call_stack = CallStack()
        self.loaded: dict[str, str] = {}
        self.screen = Screen()
        self.has_result = False
        self._folder = folder
        self._is_job = is_job
        self._database = database
        self._cursors: dict[int, str] = {}
        self._services: dict[str, Callable[[str], object]] = {
            "print": self._print,
            "command": self._command,
            "noteCall": self._note_call,
            "load": self._load,
            "noteDatabase": self._note_database,
            "noteResult": self._note_result,
            "clear": self._clear,
            "table": self._show_table,
        }
        self.follow(Watch())

    def follow(self, watch: Watch) -> None:
        self._watch = watch
        self._stopping_since: float | None = None

    def check(self) -> None:
        try:
            self._watch.check()
        except Error:
            self._stopping_since = self._stopping_since or time.monotonic()
            if time.monotonic() - self._stopping_since > _GRACE_SECONDS:
                raise

    def answer(self, service: str, text: str) -> object:
        return None if self._watch.cancelled else self._services[service](text)

    def close_cursors(self) -> None:
        while self._cursors:
            number, namespace = self._cursors.popitem()
            self._database.close_cursor(namespace, number)

    def _print(self, text: str) -> bool:
        self._watch.log(text)
        return True

    def _clear(self, _: str) -> bool:
        self.screen.clear()
        return True

    def _show_table(self, text: str) -> bool:
        if self.screen.show_table:
            self.screen.show_table(decode(text))
        return bool(self.screen.show_table)

    def _note_result(self, _: str) -> bool:
        self.has_result = True
        return True

    def _note_call(self, text: str) -> bool:
        stack = json.loads(text)
        self.call_stack = CallStack(tuple(stack["lines"]), stack["isLoaded"])
        return self._is_job

    def _load(self, name: str) -> Document:
        try:
            self.loaded[name] = read_loaded(self._folder, name).replace("\r\n", "\n")
        except Error as error:
            return error.reply()
        return {"text": with_lasting_names(as_javascript(self.loaded[name])), "ok": 1}

    def _note_database(self, name: str) -> bool:
        self.database_name = name
        return True

    def _command(self, text: str) -> str | None:
        """The reply, and the failure that the shell must throw because it is mapfold's own."""
        try:
            command = decode(text)
            if next(iter(command), "") in MAP_REDUCE:
                self.last_job = command
            reply = self._database.command(command, self._watch)
            self._track_cursor(command, reply)
            for fault in reply.get("writeErrors", ()):
                fault["errmsg"] = explained(fault["errmsg"], fault)
            failures = [] if self._database.is_remote else reply.get("writeErrors", [])
        except Error as error:
            if self._watch.cancelled:
                return None
            reply = error.reply()
            if self._database.is_remote:  # A server names its codes.
                return typed(encode([reply, None if "codeName" in error.details else reply]))
            failures = [reply]
        refusal = next((each for each in failures if each["code"] in _WORKSPACE_REFUSALS), None)
        return typed(encode([reply, refusal]))

    def _track_cursor(self, command: Document, reply: Document) -> None:
        for ended in (command.get("getMore", 0), *reply.get("cursorsKilled", ())):
            self._cursors.pop(ended, None)
        if (cursor := reply.get("cursor")) and cursor["id"]:
            self._cursors[cursor["id"]] = cursor["ns"]
