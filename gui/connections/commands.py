"""The actions on a window's connections: add, edit, connect, allow writing and remove."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.connections import Connection, Secrets
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.connections import settings
from mapfold.gui.connections.dialog import ConnectionDialog, PasswordDialog
from mapfold.gui.connections.operations import OperationsWindow
from mapfold.gui.state.server import ConnectionStatus, ServerSession
from mapfold.gui.state.window_state import WindowState


class ConnectionActions(QObject):
    added = Signal(str)
    renamed = Signal(str, str)

    def __init__(self, state: WindowState, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        state.servers.added.connect(self._ask_for_passwords)

    def enabled_actions(self) -> Handlers:
        return {Action.NEW_CONNECTION: partial(self.edit, None)}

    def choices(self, name: str) -> dict[str, Callable[[], object]]:
        """What can be done with one connection, by caption."""
        state, window, server = self._state, self._window, self._state.servers.named(name)
        choices: dict[str, Callable[[], object]] = {}
        if server.status in (ConnectionStatus.CLOSED, ConnectionStatus.FAILED):
            choices["Connect"] = server.open
        else:
            choices["Refresh"] = server.refresh
            choices["Disconnect"] = server.log_out
        choices["Running operations"] = lambda: OperationsWindow(state, name, window).show()
        if server.is_writable:
            choices["Make read-only"] = partial(settings.forbid_writing, state, name)
        else:
            choices["Allow writing…"] = partial(settings.ask_to_allow_writing, window, state, name)
        connection = state.servers.connections[name]
        choices["Edit…"] = partial(self.edit, connection)
        choices["Remove…"] = partial(settings.ask_to_remove, window, state, connection)
        return choices

    def edit(self, former: Connection | None) -> None:
        def save(connection: Connection, secrets: Secrets) -> None:
            def follow() -> None:
                if former and former.name != connection.name:
                    self.renamed.emit(former.name, connection.name)
                if not former:
                    self.added.emit(connection.name)
                if is_wanted:
                    self._state.servers.named(connection.name).open_if_closed()

            is_wanted = (
                not former
                or self._state.servers.named(former.name).status is not ConnectionStatus.CLOSED
            )
            settings.save(self._state, connection, secrets, former, follow)

        dialog = ConnectionDialog(self._state, former, self._window)
        dialog.defined.connect(save)
        dialog.open()

    def close(self) -> None:
        for dialog in self._window.findChildren(ConnectionDialog):
            dialog.release()

    def _ask_for_passwords(self, server: ServerSession) -> None:
        server.password_needed.connect(
            lambda: PasswordDialog(self._state, server, self._window).open()
        )
