"""The browser's lines for connections, their databases and their collections."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem

from mapfold.core.connections import Connection
from mapfold.gui import theme
from mapfold.gui.browser.entries import BrowserLine, ButtonLine, ErrorLine, SubjectLine
from mapfold.gui.connections.marks import connection_icon
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.server import ConnectionStatus, ServerSession
from mapfold.gui.state.servers import Servers

_UNFOLDED_UP_TO = 30  # The databases of a server with more collections start folded.


class ServerLines(QObject):
    folded = Signal()
    edit_requested = TypedSignal[Connection | None]()  # None for a new one.

    def __init__(self, servers: Servers, parent: QObject) -> None:
        super().__init__(parent)
        self._servers = servers
        self._toggled: set[tuple[str, ...]] = set()  # What the user has folded or unfolded.

    def lines(self, wanted: str) -> Iterator[QTreeWidgetItem]:
        """`wanted` is the filter's text, which looks inside whatever is folded."""
        for server in map(self._servers.named, self._servers.connections):
            inside = list(self._inside(server, wanted))
            if inside or wanted in server.name.casefold():
                yield self._heading(server)
                yield from inside
        if not wanted:
            add = ButtonLine("Add a connection…", theme.icon("plus", "accent"))
            add.setForeground(0, theme.colour("accent"))
            yield add.doing(partial(self.edit_requested.emit, None))

    def _heading(self, server: ServerSession) -> ButtonLine:
        assert server.connection
        is_open = server.status is ConnectionStatus.OPEN
        mode = "Writing is on" if server.is_writable else "Read-only"
        icon = connection_icon("database" if is_open else "database-outline", server.connection)
        about = f"{server.connection.uri}\n{mode}. Right-click for more."
        line = ButtonLine(server.name, icon, about=about)
        lock = ("lock-open-variant", "warning") if server.is_writable else ("lock", "muted")
        line.setIcon(1, theme.icon(*lock))
        line.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, mode)
        font = line.font(0)
        font.setBold(is_open)
        line.setFont(0, font)
        return line.doing(
            partial(self._toggle_fold, server.name) if is_open else server.open, server.name
        )

    def _inside(self, server: ServerSession, wanted: str) -> Iterator[QTreeWidgetItem]:
        if server.status is ConnectionStatus.OPEN and (
            wanted or (server.name,) not in self._toggled
        ):
            yield from self._databases(server, wanted)
        elif server.status is ConnectionStatus.OPENING and not wanted:
            yield _remark("Connecting…")
        elif server.error and not wanted:
            yield ErrorLine(str(server.error)[:400])
            yield ButtonLine("Retry", theme.icon("refresh"), depth=1).doing(
                server.open, server.name
            )
            edit = partial(self.edit_requested.emit, server.connection)
            yield ButtonLine("Edit…", theme.icon("pencil-outline"), depth=1).doing(
                edit, server.name
            )

    def _databases(self, server: ServerSession, wanted: str) -> Iterator[QTreeWidgetItem]:
        listing, icon = server.listing or {}, connection_icon("table", server.connection)
        if not listing and not wanted:
            yield _remark("No collections to show")
        matches = (name for name in listing if wanted in name.label.casefold())
        for database, namespaces in groupby(matches, lambda name: name.database):
            is_toggled = (server.name, database) in self._toggled
            is_shown = bool(wanted) or is_toggled != (len(listing) <= _UNFOLDED_UP_TO)
            arrow = theme.icon("chevron-down" if is_shown else "chevron-right")
            line = ButtonLine(database, arrow, about=database, depth=1)
            yield line.doing(partial(self._toggle_fold, server.name, database), server.name)
            for name in namespaces if is_shown else ():
                size = f"{server.sizes[name]:,}" if name in server.sizes else ""
                yield SubjectLine(name, name.collection, icon, size, depth=2)

    def _toggle_fold(self, *path: str) -> None:
        self._toggled ^= {path}
        self.folded.emit()


def _remark(text: str) -> BrowserLine:
    line = BrowserLine(text, theme.icon("dots-horizontal"), depth=1)
    line.setDisabled(True)
    return line
