"""The window that lists a server's running operations, and kills one."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QWidget

from mapfold.core.errors import Error
from mapfold.core.javascript.notation import shell_text
from mapfold.core.servers.operations import Activity, Operation, current_activity, kill_operation
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.connections.bar import ServerBar
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.item_views import TextTable
from mapfold.gui.widgets.layout import INSET, column, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import ElidedLabel, tooltip

_REFRESH_MS = 1000
_WIDTHS = {
    "Time": 100,
    "Operation": 120,
    "Collection": 190,
    "User": 100,
    "Client": 250,
    "State": 90,
}


class OperationsWindow(dialogs.Dialog):
    def __init__(self, state: WindowState, name: str, parent: QWidget) -> None:
        super().__init__(parent, f"Operations on {name}")
        self._state, self._name = state, name
        self._server = state.servers.named(name)
        self._listing = LatestTask(state.background, self)
        self._operations: list[Operation] = []
        self.bar = ServerBar(state, self)
        self.bar.set_connection(name)
        self.table = TextTable("Operations", *_WIDTHS)
        for place, width in enumerate(_WIDTHS.values()):
            self.table.setColumnWidth(place, width)
        self.command = QPlainTextEdit(readOnly=True)
        self.command.setPlaceholderText("Select an operation to see its command.")
        self.command.setAccessibleName("Command")
        self.command.setFont(theme.code_font())
        listing = splitter(Qt.Orientation.Vertical, (self.table, 3), (self.command, 2))
        self.pages = PlaceholderStack(Placeholder("Asking the server…"), listing)
        self._listing_page = listing
        self.tally, self.outcome = ElidedLabel(), ElidedLabel()
        self.kill_button = QPushButton("Kill…")
        close = QPushButton("Close")
        footer = row(
            self.tally, self.outcome, self.kill_button, close, grow=self.outcome, inset=INSET
        )
        self.setLayout(column(self.bar, self.pages, footer, grow=self.pages))
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)
        self.resize(940, 520)
        self._show_selected()

        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.table.itemSelectionChanged.connect(self._show_selected)
        state.servers.changed.connect(self._show_selected)
        self.kill_button.clicked.connect(self._ask_to_kill)
        close.clicked.connect(self.reject)
        self._server.open_if_closed()
        self.refresh()

    def refresh(self) -> None:
        if not self._listing.is_running:
            work = partial(current_activity, self._server.database)
            self._listing.start(work, self._show_activity, self._show_failure)

    @property
    def _selected(self) -> Operation | None:
        items = self.table.selectedItems()
        return self._operations[self.table.indexOfTopLevelItem(items[0])] if items else None

    def _show_activity(self, activity: Activity) -> None:
        self._fill(activity.operations)
        whose = "" if activity.is_everyones else "This user may see only their own operations."
        if activity.operations:
            self.tally.say(f"{counted(len(activity.operations), 'operation')} running. {whose}")
            self.pages.setCurrentWidget(self._listing_page)
        else:
            self.pages.say("Nothing is running", whose or "Operations appear here as they start.")

    def _show_failure(self, error: Error) -> None:
        self._fill([])
        self.pages.say("The operations cannot be listed", str(error))

    def _fill(self, operations: list[Operation]) -> None:
        selected, scrolled = self._selected, self.table.verticalScrollBar().value()
        self._operations = operations
        self.tally.say("")
        with QSignalBlocker(self.table):
            self.table.clear()
            for each in operations:
                client = f"{each.application} at {each.address}".removeprefix(" at ")
                cells = (each.name, each.namespace, each.user, client, each.state)
                item = self.table.add(_duration(each.seconds), *cells)
                if selected and each.is_same(selected):
                    self.table.setCurrentItem(item)
        self.table.verticalScrollBar().setValue(scrolled)
        self._show_selected()

    def _show_selected(self) -> None:
        selected, is_writable = self._selected, self._server.is_writable
        text = shell_text(selected.command, indent="") if selected else ""
        if text != self.command.toPlainText():  # Or each refresh would lose the selected text.
            self.command.setPlainText(text)
        self.kill_button.setEnabled(bool(selected) and is_writable)
        self.kill_button.setToolTip("" if is_writable else tooltip(read_only_reason(self._name)))

    def _ask_to_kill(self) -> None:
        if operation := self._selected:
            question = (
                f"Kill the {operation.name} on {operation.namespace}, from {operation.address}? "
                "What it has written so far stays."
            )
            dialogs.ask(self, question, {"Kill": partial(self._kill, operation)}, is_safe=False)

    def _kill(self, operation: Operation) -> None:
        def done(was_running: bool) -> None:
            asked = f"The server was told to kill the {operation.name}."
            self._say(asked if was_running else f"The {operation.name} had already ended.", "muted")
            self.refresh()

        work = partial(kill_operation, self._server.database, operation)
        self._state.tasks.start(
            work, done, lambda error: self._say(str(error), "error"), owner=self
        )

    def _say(self, text: str, role: str) -> None:
        self.outcome.say(text)
        restyle(self.outcome, "role", role)


def _duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
