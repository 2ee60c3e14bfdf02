"""What the Validator and Definition pages share: code, beside the documents that it gives."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from mapfold.core.browsing.definitions import options_of
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.connections.marks import read_only_reason
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.state.tasks import LatestTask, Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.report import ReportPage
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.buttons import primary_button
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.overlay import TOP, Overlay
from mapfold.gui.widgets.text import ElidedLabel, tooltip

Form = tuple[str, ...]  # The editor's text, then the values of the page's other fields.


def code_text(value: object, indent: str = "") -> str:
    """In lines that fit half a window."""
    return shell_text(value, indent=indent, width=44)


class DefinitionPage(ReportPage):
    """Edits a collection's options. Reading them again never replaces what has been typed."""

    changed = Signal()  # Its enabled actions, or whether it is modified.
    edited = Signal()

    noun: str
    example: str
    try_caption: str

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self.options: Document = {}
        self._stored: Form | None = None
        self._trying = LatestTask(state.tasks, self)
        self._applying: Task | None = None
        self._is_filling = False
        self._fields: tuple[QWidget, ...] = ()
        self.editor = CodeEditor(self.noun.capitalize(), self.example)
        self.view = DocumentView(state.tasks, self)
        self.status = ElidedLabel()
        self.try_button, self.revert_button = QPushButton(self.try_caption), QPushButton("Revert")
        self.apply_button = primary_button("Apply")
        self._bar = row(None, self.try_button, self.revert_button, self.apply_button)
        sides = splitter(Qt.Orientation.Horizontal, (self.editor, 1), (self.view, 1))
        footer = frame("footer", row(self.status))
        self.setLayout(column(frame("bar", self._bar), sides, footer, grow=sides))
        Overlay(self.banner, self.view, TOP, width=720)
        self.setFocusProxy(self.editor)

        self.editor.edited.connect(self._note_edit)
        self.try_button.clicked.connect(lambda: self._attempt(self._try))
        self.apply_button.clicked.connect(lambda: self._attempt(self._apply))
        self.revert_button.clicked.connect(self._revert)
        self.view.model.failed.connect(self._show_failure)
        self.view.model.changed.connect(self.changed)
        self.changed.connect(self._enable)
        state.contents.changed.connect(self._enable)

    @property
    def modified(self) -> bool:
        return self._stored is not None and self._form() != self._stored

    def enabled_actions(self) -> Handlers:
        buttons = {Action.RUN: self.try_button, Action.SAVE: self.apply_button}
        handlers = {action: each.click for action, each in buttons.items() if each.isEnabled()}
        is_busy = self._trying.is_running or self.view.model.loading
        stopping = {Action.STOP: self._reset} if is_busy else {}
        return combined(handlers, stopping, self.view.enabled_actions())

    def read(self, database: Database, watch: Watch) -> Document:
        return options_of(database, self.namespace.collection, watch)

    def present(self, facts: Document) -> None:
        try:
            stored = self._form_of(facts)
        except Error as error:
            self.banner.show_error(error)
            return
        was_modified, self.options, self._stored = self.modified, facts, stored
        if not was_modified:
            self._revert()
        self.changed.emit()

    def _form(self) -> Form:
        raise NotImplementedError

    def _form_of(self, options: Document) -> Form:
        raise NotImplementedError

    def _fill(self, form: Form) -> None:
        raise NotImplementedError

    def _rest(self) -> None:
        """Say what the page is for, in place of documents that no longer fit the form."""
        raise NotImplementedError

    def _try(self) -> None:
        """Show the documents for what is typed, or raise `Error`."""
        raise NotImplementedError

    def _apply(self) -> None:
        raise NotImplementedError

    def _add_fields(self, *fields: QWidget) -> None:
        self._fields = fields
        for place, field in enumerate(fields):
            self._bar.insertWidget(place, field)
        self._enable()

    def _send(self, command: Document, question: str, *, must_ask: bool = False) -> None:
        """Make the change. The `question` is always put on a server, which cannot undo it."""
        name, form = self.namespace, self._form()

        def work(database: Database, watch: Watch) -> None:
            database.use(name.database).command(command, watch)

        def done(_: None) -> None:
            self._stored = form
            self.state.notifications.success(f"Changed the {self.noun} of {name.label}")

        def start() -> None:
            self._applying = self.state.changes.run(
                f"change {self.noun}",
                work,
                done,
                self.banner.show_error,
                owner=self,
                connection=name.connection,
            )
            self._applying.ended.connect(self.changed)
            self.changed.emit()

        if name.connection:
            dialogs.confirm(self, question, "Apply", start)
        elif must_ask:
            dialogs.ask(self, question, {"Apply": start})
        else:
            start()

    def _attempt(self, action: Callable[[], None]) -> None:
        self.banner.hide()
        try:
            action()
        except Error as error:
            self.banner.show_error(error)
            if "line" in error.details:
                self.editor.mark_fault(error.details["line"])
        self.changed.emit()

    def _revert(self) -> None:
        assert self._stored
        self._is_filling = True
        self._fill(self._stored)
        self._is_filling = False
        self._reset()

    def _note_edit(self) -> None:
        if not self._is_filling:
            self._reset()
            self.edited.emit()

    def _reset(self) -> None:
        self._trying.abandon()
        self.banner.hide()
        self._rest()
        self.changed.emit()

    def _show_failure(self, error: Error) -> None:
        self._reset()
        self.banner.show_error(error)

    def _enable(self) -> None:
        connection = self.namespace.connection
        is_writable = self.state.servers.is_writable(connection)
        is_read = self._stored is not None
        is_idle = self._applying is None or self._applying.has_ended
        self.editor.setReadOnly(not is_read)
        for control in (*self._fields, self.try_button):
            control.setEnabled(is_read)
        self.revert_button.setEnabled(self.modified)
        self.apply_button.setEnabled(self.modified and is_writable and is_idle)
        self.apply_button.setToolTip("" if is_writable else tooltip(read_only_reason(connection)))
