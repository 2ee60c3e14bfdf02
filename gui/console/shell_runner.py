"""Runs a terminal's inputs in a shell, and shows their output."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mapfold.core.connections import Connection
from mapfold.core.credentials import has_credentials
from mapfold.core.database import Database, DatabaseView
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.remote.address import Address
from mapfold.core.shell.session import Shell
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import shortened
from mapfold.gui.console.backlog import OutputBuffer
from mapfold.gui.console.colours import LineKind
from mapfold.gui.console.terminal import Terminal
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs

_SHOW_EVERY_MS = 15
_LABEL_LENGTH = 40
_MOST_TABLES = 10  # Of one input, which may ask for them in a loop.


class _CurrentStep(DatabaseView):
    """The shell keeps one database, while each input writes under an undo token of its own."""

    def __init__(self, target: Database) -> None:
        super().__init__(target)
        self.target = self.home = target

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        return self.target.command(command, watch)


class ShellRunner(QObject):
    changed = Signal()
    table_requested = TypedSignal[list[Document]]()
    left = Signal()  # By `quit()` or `exit`.

    def __init__(self, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.connection = ""
        self._agreed: Connection | None = None  # On which the user knows that writing is final.
        self._step = _CurrentStep(state.workspace.database)
        self.shell = Shell(self._step)
        self.terminal = Terminal(self.shell.is_complete)
        self.running: Task | None = None
        self._completing = LatestTask(state.tasks)
        self._output = OutputBuffer()
        self._tables: deque[list[Document]] = deque(maxlen=_MOST_TABLES)
        self._error: Error | None = None
        self._timer = QTimer(self, interval=_SHOW_EVERY_MS)
        self._timer.timeout.connect(self._show_output)
        self.terminal.entered.connect(self._enter)
        self.terminal.completion_asked.connect(self._complete)
        self.terminal.interrupted.connect(self.stop)
        state.servers.changed.connect(self._follow_settings)
        state.tasks.start(
            lambda _: state.workspace.inputs(), self.terminal.begin, self._begin_without_history
        )

    def switch_to(self, connection: str) -> None:
        """Start a new shell, since the old one's cursors and `db` belong to another place."""
        self.stop()
        former, self.connection = self.shell, connection
        self._state.tasks.start(
            lambda _: former.close(), after=self.running or self._completing.task
        )
        self._step = _CurrentStep(self._state.servers.database_of(Namespace("", "", connection)))
        settings = self._state.servers.connections.get(connection)
        home = Address.split(settings.uri).named_database if settings else ""
        self.shell = Shell(self._step, home or DEFAULT_DATABASE)
        self.changed.emit()

    def stop(self) -> None:
        self._completing.cancel()
        if self.running and not self.running.has_ended:
            self.running.cancel()

    def close(self) -> None:
        """The window's tasks must have ended."""
        self._timer.stop()
        self.shell.close()

    def _begin_without_history(self, error: Error) -> None:
        self.terminal.write([str(error)], LineKind.ERROR)
        self.terminal.begin([])

    def _follow_settings(self) -> None:
        if self._agreed != self._state.servers.connections.get(self.connection):
            self._agreed = None

    def _enter(self, text: str) -> None:
        settings = self._state.servers.connections.get(self.connection)

        def agree() -> None:
            self._agreed = settings
            self._run(text)

        def take_back() -> None:
            self.terminal.prompt()
            self.terminal.input_buffer = text.rstrip()

        if settings and settings.is_writable and settings != self._agreed and text.strip():
            question = (
                f"Run this on “{settings.name}”? "
                "It, and all that you enter after it, may change the server's data."
            )
            dialogs.confirm(self.terminal, question, "Run", agree, take_back)
        else:
            self._run(text)

    def _run(self, text: str) -> None:
        step, shell = self._step, self.shell
        shell.screen.clear, shell.screen.show_table = self._output.clear, self._tables.append

        def work(database: Database, watch: Watch) -> None:
            watch.log = self._output.add
            step.target = database
            try:
                shell.run(text, watch)
            finally:
                step.target = step.home

        if text.strip():
            self._state.contents.write_then_reload(
                partial(self._state.workspace.record_input, text.rstrip())
            )
        self.running = self._state.changes.run(
            _label(text),
            work,
            failed=self._note_error,
            connection=self.connection,
            raw_replies=True,
        )
        self._timer.start()
        self.changed.emit()

    def _note_error(self, error: Error) -> None:
        self._error = error
        if error.code == ErrorCode.Interrupted:
            self._output.skip_to_end()

    def _show_output(self) -> None:
        if self._output.take_clearing():
            self.terminal.clear()
        if lines := self._output.take():
            self.terminal.write(lines)
        elif self.running and self.running.has_ended:
            self._timer.stop()
            if self._error:
                self.terminal.write([str(self._error)], LineKind.ERROR)
            has_left = not self._error and self.shell.exit_status is not None
            self.running = self._error = None
            while self._tables:
                self.table_requested.emit(self._tables.popleft())
            self.terminal.prompt()
            self.changed.emit()
            if has_left:
                self.left.emit()

    def _complete(self, before: str) -> None:
        self._completing.enqueue(
            partial(self.shell.completions, before),
            lambda found: self.terminal.complete(before[found[0] :], found[1]),
            lambda _: self.terminal.complete("", []),
        )


def _label(text: str) -> str:
    if has_credentials(text):
        return "console input"
    return shortened(" ".join(text[: 10 * _LABEL_LENGTH].split()), _LABEL_LENGTH)
