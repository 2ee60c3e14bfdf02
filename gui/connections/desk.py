"""What the user can do with a window's connections, and the questions that they raise."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.connections import Connection
from mapfold.gui.actions import Action, Offers
from mapfold.gui.connections import settings
from mapfold.gui.connections.dialog import ConnectionDialog, PasswordDialog
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.state.server import Server, State


class Desk(QObject):
    renamed = Signal(str, str)

    def __init__(self, catalog: Catalog, window: QWidget) -> None:
        super().__init__(window)
        self._catalog, self._window = catalog, window
        catalog.server_added.connect(self._attend)

    def offers(self) -> Offers:
        return {Action.NEW_CONNECTION: partial(self.edit, None)}

    def choices(self, name: str) -> dict[str, Callable[[], object]]:
        """What can be done with one connection, by caption."""
        catalog, window, server = self._catalog, self._window, self._catalog.server(name)
        choices: dict[str, Callable[[], object]] = {}
        if server.state in (State.CLOSED, State.FAILED):
            choices["Connect"] = server.open
        else:
            choices["Refresh"] = server.refresh
            choices["Disconnect"] = server.disconnect_from
        if server.is_writable:
            choices["Make read-only"] = partial(settings.forbid_writing, catalog, name)
        else:
            choices["Allow writing…"] = partial(
                settings.ask_to_allow_writing, window, catalog, name
            )
        connection = catalog.connections[name]
        choices["Edit…"] = partial(self.edit, connection)
        choices["Remove…"] = partial(settings.ask_to_remove, window, catalog, connection)
        return choices

    def show_menu(self, name: str, position: QPoint) -> None:
        menu = QMenu(self._window)
        for caption, call in self.choices(name).items():
            menu.addAction(caption).triggered.connect(lambda _=False, call=call: call())
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(position)

    def edit(self, former: Connection | None) -> None:
        def save(connection: Connection, password: str | None) -> None:
            def follow() -> None:
                if former and former.name != connection.name:
                    self.renamed.emit(former.name, connection.name)
                if is_wanted:
                    self._catalog.server(connection.name).want()

            is_wanted = not former or self._catalog.server(former.name).state is not State.CLOSED
            settings.save(self._catalog, connection, password, former, follow)

        dialog = ConnectionDialog(self._catalog, former, self._window)
        dialog.defined.connect(save)
        dialog.open()

    def close(self) -> None:
        for dialog in self._window.findChildren(ConnectionDialog):
            dialog.leave()

    def _attend(self, server: Server) -> None:
        server.password_needed.connect(
            lambda: PasswordDialog(self._catalog, server, self._window).open()
        )
