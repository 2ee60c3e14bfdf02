"""The sidebar's lines for the workspace and each server, their databases and their collections."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

from mapfold.core.namespace import Namespace
from mapfold.core.wording import counted
from mapfold.gui.browser.nodes import Choices, Node, remark
from mapfold.gui.connections.commands import ConnectionActions
from mapfold.gui.connections.marks import KIND_ICONS, colour_of
from mapfold.gui.state.server import ConnectionStatus, ServerSession
from mapfold.gui.state.window_state import WindowState

_UNFOLDED_UP_TO = 30  # The databases of a server with more collections start folded.


# The menu of a database, or of a root if the namespace names no database.
DatabaseChoices = Callable[[Namespace], Choices]


def server_key(name: str) -> str:
    return f"server {name}"


class DatabaseNodes:
    def __init__(
        self, state: WindowState, connections: ConnectionActions, choices: DatabaseChoices
    ) -> None:
        self._state, self._connections, self._choices = state, connections, choices

    def roots(self) -> Iterator[Node]:
        yield Node(
            "Workspace",
            "laptop",
            role="root",
            about=str(self._state.workspace.path),
            choices=partial(self._choices, Namespace("", "")),
            children=self._in_workspace,
        )
        servers = self._state.servers
        yield from (self._server(servers.named(name)) for name in servers.connections)
        add = partial(self._connections.edit, None)
        yield Node("Add a connection…", "plus", "accent", role="link", call=add)

    def _in_workspace(self) -> Iterable[Node]:
        names = [name for name in self._state.contents.collections if not name.connection]
        return self._databases(names, "muted", True) or [remark("Import a file to begin")]

    def _server(self, server: ServerSession) -> Node:
        assert server.connection
        is_closed = server.status is ConnectionStatus.CLOSED
        mode = "Writing is on" if server.is_writable else "Read-only"
        return Node(
            server.name,
            "server" if server.status is ConnectionStatus.OPEN else "server-outline",
            colour_of(server.connection),
            key=server_key(server.name),
            search=server.name,
            badge=("lock-open-variant", "warning") if server.is_writable else ("lock", "faint"),
            about=f"{server.connection.uri}\n{mode}. Right-click for more.",
            role="root",
            call=server.open if is_closed else None,
            choices=partial(self._server_choices, server.name),
            children=None if is_closed else partial(self._on_server, server),
        )

    def _server_choices(self, name: str) -> Choices:
        return {**self._choices(Namespace("", "", name)), **self._connections.choices(name)}

    def _on_server(self, server: ServerSession) -> Iterable[Node]:
        if server.status is ConnectionStatus.OPENING:
            return [remark("Connecting…")]
        if server.status is ConnectionStatus.OPEN:
            names, tint = list(server.listing or ()), colour_of(server.connection)
            databases = self._databases(names, tint, len(names) <= _UNFOLDED_UP_TO)
            return databases or [remark("No collections to show")]
        edit = partial(self._connections.edit, server.connection)
        return [
            Node(str(server.error)[:400], role="error"),
            Node("Retry", "refresh", call=server.open),
            Node("Edit…", "pencil-outline", call=edit),
        ]

    def _databases(self, names: list[Namespace], tint: str, start_open: bool) -> list[Node]:
        return [
            Node(
                home.database,
                "database-outline",
                tint,
                search=home.database,
                about=f"{home.database}\nRight-click for its sizes, and more.",
                choices=partial(self._choices, home),
                children=partial(self._collections, list(held), tint),
                starts_open=start_open,
            )
            for home, held in groupby(names, lambda name: name.beside(""))
        ]

    def _collections(self, names: list[Namespace], tint: str) -> Iterator[Node]:
        for name in names:
            size, listed = self._state.contents.size_of(name), self._state.contents.listed(name)
            note, count = ("", "") if size is None else (_short(size), counted(size, "document"))
            about = "\n".join(filter(None, [name.label, listed.description, count]))
            icon = KIND_ICONS[listed.kind]
            yield Node(name.collection, icon, tint, "", name.label, note, about=about, target=name)


def _short(count: int) -> str:
    """A count in at most five characters, so that names keep their room."""
    if count < 10_000:
        return f"{count:,}"
    if count < 999_500:
        return f"{count / 1e3:.0f}k"
    return f"{count / 1e6:.3g}M" if count < 999_500_000 else f"{count / 1e9:.3g}B"
