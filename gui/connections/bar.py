"""The strip in a connection's colour above whatever works on its server."""

from __future__ import annotations

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from mapfold.core.remote.address import Address
from mapfold.gui import theme
from mapfold.gui.connections.marks import colour_of, connection_icon
from mapfold.gui.connections.settings import ask_to_allow_writing, forbid_writing
from mapfold.gui.state.server import ConnectionStatus
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import picture
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import ElidedLabel, label

_STATES = {ConnectionStatus.CLOSED: "Not connected", ConnectionStatus.OPENING: "Connecting…"}


class ServerBar(QFrame):
    """A connection's name, status and write switch. It is hidden for the workspace."""

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self._name = ""
        self._sign, self._lock = picture(), picture()
        self.title = label(role="strong")
        self.status = ElidedLabel()
        self.retry = QPushButton(flat=True)
        self.mode = label()
        self.switch = QPushButton()
        parts = (self._sign, self.title, self.status, self.retry, None, self._lock, self.mode)
        self.setLayout(row(*parts, self.switch, inset=QMargins(8, 4, 12, 4)))
        self.hide()

        self.retry.clicked.connect(lambda: state.servers.named(self._name).open())
        self.switch.clicked.connect(self._toggle_writing)
        state.servers.changed.connect(self._present)

    def set_connection(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self._present()

    def _toggle_writing(self) -> None:
        if self._state.servers.is_writable(self._name):
            forbid_writing(self._state, self._name)
        else:
            ask_to_allow_writing(self, self._state, self._name)

    def _present(self) -> None:
        self.setVisible(bool(self._name))
        if not self._name:
            return
        server = self._state.servers.named(self._name)
        connection, is_writable = server.connection, server.is_writable
        restyle(self, "colour", colour_of(connection))
        self._sign.setIcon(connection_icon("database", connection))
        self.title.setText(self._name)
        if not connection:
            status = "This connection was removed. Add one of that name to go on."
        else:
            hosts = Address.split(connection.uri).hosts
            place = "" if hosts == self._name else hosts
            status = str(server.error or _STATES.get(server.status, place))
        self.status.say(" ".join(status.split()), status)
        self.retry.setText("Retry" if server.error else "Connect")
        self.retry.setVisible(
            bool(connection) and server.status in (ConnectionStatus.CLOSED, ConnectionStatus.FAILED)
        )
        self._lock.setIcon(theme.icon("lock-open-variant" if is_writable else "lock", "text"))
        self.mode.setText(
            "Writing is on, and nothing can be undone" if is_writable else "Read-only"
        )
        self.switch.setText("Make read-only" if is_writable else "Allow writing…")
        for part in (self._lock, self.mode, self.switch):
            part.setVisible(bool(connection))
