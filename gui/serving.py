"""The switch that serves the workspace to MongoDB's clients, and the bar that shows the URI."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QPushButton

from mapfold.core.errors import Error
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions, Handlers
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.layout import INSET, row
from mapfold.gui.widgets.text import label

if TYPE_CHECKING:
    from mapfold.core.wire.server import WireServer

_FOLLOW_EVERY_MS = 400


class ServingBar(QFrame):
    def __init__(self, state: WindowState, commands: Actions) -> None:
        super().__init__()
        self._workspace, self._notifications, self._contents = (
            state.workspace,
            state.notifications,
            state.contents,
        )
        self._switch = commands[Action.SERVE]
        self._is_on = False
        self._server: WireServer | None = None
        self._switching = LatestTask(state.tasks)
        # A timer looks at this, so that a busy client cannot flood the window with reloads.
        self._written = threading.Event()
        self._timer = QTimer(self, interval=_FOLLOW_EVERY_MS)
        self._timer.timeout.connect(self._follow_writes)

        self.uri = QLineEdit(readOnly=True)
        self.uri.setFont(theme.code_font())
        self.uri.setAccessibleName("Connection URI")
        copy, stop = QPushButton("Copy URI"), QPushButton("Stop serving")
        copy.clicked.connect(self._copy)
        stop.clicked.connect(self.toggle)
        layout = row(
            label("Serving on this computer"), self.uri, copy, stop, grow=self.uri, inset=INSET
        )
        self.setLayout(layout)
        self.setObjectName("bar")
        self.hide()

    def enabled_actions(self) -> Handlers:
        return {Action.SERVE: self.toggle}

    def toggle(self) -> None:
        self._set_on(not self._is_on)
        work = self._start if self._is_on else lambda _: self.end()
        self._switching.enqueue(work, self._show, self._fail)

    def end(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    def _start(self, watch: Watch) -> str:
        from mapfold.core.wire.server import WireServer

        server = WireServer(self._workspace.database, on_write=self._written.set)
        server.start()
        self._server = server
        return server.uri

    def _set_on(self, is_on: bool) -> None:
        self._is_on = is_on
        self._switch.setChecked(is_on)

    def _show(self, uri: str | None) -> None:
        self.uri.setText(uri or "")
        self.uri.setCursorPosition(0)
        self.setVisible(bool(uri))
        if uri:
            self._timer.start()
        else:
            self._timer.stop()
            self._follow_writes()

    def _fail(self, error: Error) -> None:
        self._set_on(False)
        self._notifications.error(error)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.uri.text())
        self._notifications.success("Copied the URI, with its password")

    def _follow_writes(self) -> None:
        if self._written.is_set():
            self._written.clear()
            contents = self._contents
            contents.announce([name for name in contents.collections if not name.connection])
            contents.refresh()
