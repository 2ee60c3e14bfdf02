"""The switch that serves the workspace to MongoDB's clients, and the button that shows it is on."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from mapfold.core.errors import Error
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions, Handlers
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState

if TYPE_CHECKING:
    from mapfold.core.wire.server import WireServer

_FOLLOW_EVERY_MS = 400


class ServingButton(QToolButton):
    def __init__(self, state: WindowState, commands: Actions) -> None:
        super().__init__()
        self._workspace, self._contents = state.workspace, state.contents
        self._notifications = state.notifications
        self._switch = commands[Action.SERVE]
        self._is_on = False
        self._server: WireServer | None = None
        self._switching = LatestTask(state.tasks)
        # A timer looks at this, so that a busy client cannot flood the window with reloads.
        self._written = threading.Event()
        self._timer = QTimer(self, interval=_FOLLOW_EVERY_MS)
        self._timer.timeout.connect(self._follow_writes)

        self.uri = ""
        self.setIcon(theme.icon("lan-connect", "success"))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setMenu(menu := QMenu(self))
        menu.addAction("Copy URI", self._copy)
        menu.addAction("Stop serving", self.toggle)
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
        self.uri = uri or ""
        self.setVisible(bool(uri))
        if uri:
            address = uri.rpartition("@")[2].partition("/")[0]
            self.setText(f"Serving on {address}")
            self._notifications.success("Serving on this computer", button=("Copy URI", self._copy))
            self._timer.start()
        else:
            self._timer.stop()
            self._follow_writes()

    def _fail(self, error: Error) -> None:
        self._set_on(False)
        self._notifications.error(error)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.uri)
        self._notifications.success("Copied the URI, with its password")

    def _follow_writes(self) -> None:
        if self._written.is_set():
            self._written.clear()
            contents = self._contents
            contents.announce([name for name in contents.collections if not name.connection])
            contents.refresh()
