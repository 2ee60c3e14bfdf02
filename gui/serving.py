"""The switch that serves the workspace to MongoDB's clients, and the bar that shows the URI."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QPushButton

from mapfold.core.errors import Error
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions, Offers
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.state.tasks import Task
from mapfold.gui.widgets.layout import INSET, row
from mapfold.gui.widgets.text import label

if TYPE_CHECKING:
    from mapfold.core.wire.server import WireServer

_FOLLOW_EVERY_MS = 400


class Serving(QFrame):
    reported = Signal(str)
    failed = Signal(object)

    def __init__(self, catalog: Catalog, commands: Actions) -> None:
        super().__init__()
        self._catalog = catalog
        self._switch = commands[Action.SERVE]
        self._is_on = False
        self._server: WireServer | None = None
        self._turning: Task | None = None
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
        layout = row(label("Serving on this computer"), self.uri, copy, stop, grow=self.uri)
        layout.setContentsMargins(INSET)
        self.setLayout(layout)
        self.setObjectName("bar")
        self.hide()

    def offers(self) -> Offers:
        return {Action.SERVE: self.toggle}

    def toggle(self) -> None:
        self._turn(not self._is_on)
        work = self._start if self._is_on else lambda _: self.end()
        self._turning = self._catalog.tasks.start(work, self._show, self._fail, after=self._turning)

    def end(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    def _start(self, watch: Watch) -> str:
        from mapfold.core.wire.server import WireServer

        server = WireServer(self._catalog.database, on_write=self._written.set)
        server.start()
        self._server = server
        return server.uri

    def _turn(self, is_on: bool) -> None:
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
        self._turn(False)
        self.failed.emit(error)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.uri.text())
        self.reported.emit("Copied the URI, with its password")

    def _follow_writes(self) -> None:
        if self._written.is_set():
            self._written.clear()
            self._catalog.announce([n for n in self._catalog.collections if not n.connection])
