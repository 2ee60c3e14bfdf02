"""The actions on a database, for the menu bar and for the sidebar's menus."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.database import Database
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.databases.creation import NewDatabaseDialog
from mapfold.gui.databases.inspector import DatabaseInspector
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.server import ConnectionStatus
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.admin import ask_for_new_collection, confirm_drop
from mapfold.gui.transfer.dumps import Dumps


class DatabaseActions(QObject):
    """A `home` is any namespace in a database. Without a database, it stands for its root."""

    collection_wanted = TypedSignal[Namespace]()

    def __init__(self, state: WindowState, dumps: Dumps, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._dumps, self._window = state, dumps, window

    def enabled_actions(self, in_view: Namespace | None) -> Handlers:
        """They act on the database of the collection that is in view."""
        root = Namespace("", "", in_view.connection if in_view else "")
        is_listed = in_view in self._state.contents.collections
        return {**self._on_root(root), **(self._on(in_view) if in_view and is_listed else {})}

    def choices(self, home: Namespace) -> dict[str, Callable[[], object]]:
        handlers = self._on(home) if home.database else self._on_root(home)
        if home.database and self._can_write(home):
            place = self._window, self._state, home, self.collection_wanted.emit
            handlers = {Action.NEW_COLLECTION: partial(ask_for_new_collection, *place), **handlers}
        return {action.value.text: call for action, call in handlers.items()}

    def _can_write(self, home: Namespace) -> bool:
        if not home.connection:
            return True
        server = self._state.servers.named(home.connection)
        return server.is_writable and server.status is ConnectionStatus.OPEN

    def _on_root(self, root: Namespace) -> Handlers:
        create = partial(self._ask_to_create, root)
        writing: Handlers = {Action.NEW_DATABASE: create} if self._can_write(root) else {}
        return {**writing, **self._dumps.enabled_actions(root)}

    def _on(self, home: Namespace) -> Handlers:
        handlers: dict[Action, Callable[[], object]] = {
            Action.INSPECT_DATABASE: partial(self._inspect, home),
            **self._dumps.enabled_actions(home),
        }
        if self._can_write(home):
            handlers[Action.DROP_DATABASE] = partial(self._ask_to_drop, home)
        return handlers

    def _ask_to_create(self, root: Namespace) -> None:
        def open_once_listed(first: Namespace) -> None:
            self._state.contents.refresh(partial(self.collection_wanted.emit, first))

        dialog = NewDatabaseDialog(self._state, root, self._window)
        dialog.created.connect(open_once_listed)
        dialog.open()

    def _inspect(self, home: Namespace) -> None:
        dialog = DatabaseInspector(self._state, home, self._window)
        dialog.chosen.connect(self.collection_wanted)
        dialog.open()

    def _ask_to_drop(self, home: Namespace) -> None:
        def work(database: Database, watch: Watch) -> None:
            database.use(home.database).command({"dropDatabase": 1}, watch)

        state, name = self._state, home.database
        kinds = [
            state.contents.listed(each).kind
            for each in state.contents.collections
            if each.is_beside(home)
        ]
        views = kinds.count(CollectionKind.VIEW)
        counts = {"collection": len(kinds) - views, "view": views}
        held = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        place = f" on {home.connection}" if home.connection else ""
        drop = partial(
            state.changes.run,
            f"drop database {name}",
            work,
            lambda _: state.notifications.success(f"Dropped the database {name}"),
            connection=home.connection,
        )
        question = f"Drop the database “{name}”{place}, with its {held}?"
        confirm_drop(self._window, question, home.connection, drop)
