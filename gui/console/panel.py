"""The panel, which stays empty until it first shows, since qtconsole is slow to import."""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.connections import Connection
from mapfold.core.javascript.script.writing import script_of_command
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.values.types import Document
from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions, Handlers
from mapfold.gui.connections.bar import ServerBar
from mapfold.gui.connections.marks import connection_icon
from mapfold.gui.keys import IS_MAC, key_text
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import bound, icon_button, tool_button
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label

if TYPE_CHECKING:
    from mapfold.gui.console.shell_runner import ShellRunner

_HINT = "Type help for the commands. Tab completes a name."
_RUNNING = f"Running… {key_text('Meta+C' if IS_MAC else 'Ctrl+C')} stops it."


class Console(QWidget):
    changed = Signal()  # Its enabled actions.
    job_chosen = TypedSignal[Script]()
    table_requested = TypedSignal[str, list[Document]]()  # Its title and its rows.
    maximised = TypedSignal[bool]()

    def __init__(self, state: WindowState, commands: Actions) -> None:
        super().__init__()
        self.runner: ShellRunner | None = None
        self._state = state
        self.is_maximised = False
        self._size_switch = commands[Action.MAXIMISE_CONSOLE]
        self._table_numbers = count(1)
        self._switch = commands[Action.CONSOLE]
        self._was_typing = False
        self._tab: QWidget | None = None
        self._in_front = ""
        self.target = Choice({"": "Workspace"}, "Where the console works")
        self.target.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.server_bar = ServerBar(state, self)
        self._targets: dict[str, Connection | None] = {"": None}
        self._database = label(role="muted")
        self._hint = label(_HINT, "caption", shrinks=True)
        as_job = tool_button()
        as_job.setDefaultAction(commands[Action.OPEN_AS_JOB])
        self._stop = tool_button("Stop", "stop")
        self._stop.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._stop.clicked.connect(lambda: self.runner and self.runner.stop())
        self.as_table = tool_button("Show as table", "table")
        self.as_table.setToolTip("Open the last result in a tab, as toTable() does")
        self.as_table.clicked.connect(lambda: self.runner and self.runner.terminal.run("toTable()"))
        self._resize = bound(icon_button("Fill the window", "arrow-expand"), self._size_switch)
        hide = icon_button("Hide the console", "close", self.toggle)
        bar = row(
            label("Console", "strong"),
            self.target,
            self._database,
            None,
            self._hint,
            self._stop,
            self.as_table,
            as_job,
            self._resize,
            hide,
            gap=12,
        )
        self._column = column(frame("bar", bar, QMargins(12, 4, 8, 4)), self.server_bar)
        self.setLayout(self._column)
        self.hide()
        self.target.hide()

        self.target.activated.connect(lambda: self._switch_to(self.target.chosen))
        state.servers.changed.connect(self._list_targets)

    def rename_connection(self, old: str, new: str) -> None:
        if self.runner and self.runner.connection == old:
            self._switch_to(new)

    def follow_tab(self, tab: QWidget | None, connection: str) -> None:
        """A tab that comes to the front must be seen.

        Only a console's first showing goes by its connection: a later move would lose variables.
        """
        is_new = tab is not None and tab is not self._tab
        self._tab, self._in_front = tab, connection
        self._maximise(self.is_maximised and not is_new)

    def enabled_actions(self) -> Handlers:
        handlers = {Action.CONSOLE: self.toggle, Action.MAXIMISE_CONSOLE: self._toggle_size}
        if runner := self.runner:
            if runner.running:
                return {**handlers, Action.STOP: runner.stop}
            if command := runner.shell.last_job:
                text = script_of_command(command, "" if runner.connection else DEFAULT_DATABASE)
                open_job = partial(self.job_chosen.emit, Script(text, connection=runner.connection))
                return {**handlers, Action.OPEN_AS_JOB: open_job}
        return handlers

    def editing_actions(self) -> Handlers | None:
        """What the Edit menu and Stop do, if the focus is at the prompt."""
        runner = self.runner
        if not runner or self.window().focusWidget() is not runner.terminal.text:
            return None
        return {**self.enabled_actions(), **runner.terminal.editing_actions()}

    def toggle(self) -> None:
        self._set_on(self.isHidden())

    def clear_history(self) -> None:
        if self.runner:
            self.runner.terminal.clear_history()

    def end(self) -> None:
        if self.runner:
            self.runner.close()

    def _toggle_size(self) -> None:
        self._set_on(True)
        self._maximise(not self.is_maximised)

    def _maximise(self, is_maximised: bool) -> None:
        self._size_switch.setChecked(is_maximised)
        if is_maximised != self.is_maximised:
            self.is_maximised = is_maximised
            self._resize.setIcon(theme.icon("arrow-collapse" if is_maximised else "arrow-expand"))
            self.maximised.emit(is_maximised)
            self.changed.emit()

    def _show_table(self, rows: list[Document]) -> None:
        assert self.runner
        self.table_requested.emit(f"Result {next(self._table_numbers)}", rows)
        self.runner.terminal.setFocus()

    def _set_on(self, is_shown: bool) -> None:
        self._maximise(self.is_maximised and is_shown)
        self.setVisible(is_shown)
        self._switch.setChecked(is_shown)
        if is_shown:
            if self.runner:
                self.runner.terminal.setFocus()
            else:
                self._begin()
                self._switch_to(self._in_front)
            self._follow_shell()

    def _switch_to(self, name: str) -> None:
        assert self.runner
        if name != self.runner.connection:
            self.runner.switch_to(name)
            self.server_bar.set_connection(name)
            self._list_targets()
        self.runner.terminal.setFocus()

    def _list_targets(self) -> None:
        """A removed connection stays chosen, so that no input goes elsewhere by surprise."""
        chosen = self.runner.connection if self.runner else ""
        targets = {"": None, **self._state.servers.connections}
        targets.setdefault(chosen, None)
        if targets != self._targets:
            self._targets = targets
            self.target.clear()
            for name, connection in targets.items():
                icon = connection_icon("database" if name else "folder-outline", connection)
                self.target.addItem(icon, name or "Workspace", name)
            self.target.setVisible(len(targets) > 1)
        self.target.choose(chosen)

    def _begin(self) -> None:
        from mapfold.gui.console.shell_runner import ShellRunner

        runner = self.runner = ShellRunner(self._state, self)
        runner.changed.connect(self._follow_shell)
        runner.table_requested.connect(self._show_table)
        runner.left.connect(partial(self._set_on, False))
        runner.terminal.text.textChanged.connect(self._follow_typing)
        self._column.addWidget(runner.terminal, 1)

    def _follow_shell(self) -> None:
        assert self.runner
        self._database.setText(f"db: {self.runner.shell.database_name}")
        self.target.setEnabled(not self.runner.running)
        self._stop.setEnabled(bool(self.runner.running))
        self.as_table.setEnabled(self.runner.shell.has_result and not self.runner.running)
        self._hint.setText(_RUNNING if self.runner.running else _HINT)
        self.changed.emit()

    def _follow_typing(self) -> None:
        assert self.runner
        if self._was_typing != self.runner.terminal.is_typing:
            self._was_typing = not self._was_typing
            self.changed.emit()
