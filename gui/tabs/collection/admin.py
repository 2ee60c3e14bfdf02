"""Creating, renaming, duplicating and dropping collections."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.transfer.duplicating import duplicate_collection
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, unused_name
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs

Open = Callable[[Namespace], object]
_Making = Callable[[Database, str, Watch], object]


def ask_for_new_collection(
    widget: QWidget, state: WindowState, home: Namespace, open: Open
) -> None:
    """It goes into the database of `home`."""

    def create(database: Database, name: str, watch: Watch) -> None:
        database.command({"create": name}, watch)

    _ask_name(widget, state, "Create", home.beside("untitled"), create, open)


def collection_actions(
    widget: QWidget, state: WindowState, namespace: Namespace, open: Open
) -> Handlers:
    if not state.servers.is_writable(namespace.connection):
        return {}
    ask = partial(_ask_name, widget, state, open=open)
    copy = namespace.beside(f"{namespace.collection}_copy")
    rename = partial(ask, "Rename", namespace, partial(_rename, namespace))
    can_rename = state.contents.listed(namespace).kind.stores_documents
    return {
        **({Action.RENAME_COLLECTION: rename} if can_rename else {}),
        Action.DUPLICATE_COLLECTION: partial(ask, "Duplicate", copy, partial(_copy, namespace)),
        Action.DROP_COLLECTION: partial(_ask_to_drop, widget, state, namespace),
    }


def _ask_name(
    widget: QWidget, state: WindowState, verb: str, proposal: Namespace, make: _Making, open: Open
) -> None:
    taken = state.contents.sizes_beside(proposal)

    def named(name: str) -> None:
        def work(database: Database, watch: Watch) -> None:
            database = database.use(proposal.database)
            reply = database.command({"listCollections": 1, "filter": {"name": name}}, watch)
            if list(database.rows(reply)):
                raise Error(ErrorCode.NamespaceExists, f"there is already a collection {name}")
            make(database, name, watch)

        def tell(is_undone: bool) -> None:
            if verb == "Rename":
                state.changes.renamed.emit(proposal, made, is_undone)

        def done(_: None) -> None:
            tell(False)
            state.contents.refresh(partial(open, made))

        made, label = proposal.beside(name), f"{verb.lower()} collection"
        state.changes.run(label, work, done, connection=proposal.connection, on_reversed=tell)

    name = proposal.collection
    name = name if verb == "Rename" else unused_name(name, taken, "_")
    dialogs.ask_name(widget, verb, name, taken, named, no_undo_warning(proposal.connection))


def _rename(source: Namespace, database: Database, name: str, watch: Watch) -> None:
    old, new = (f"{source.database}.{each}" for each in (source.collection, name))
    database.command({"renameCollection": old, "to": new, "$db": "admin"}, watch)


def _copy(source: Namespace, database: Database, name: str, watch: Watch) -> None:
    duplicate_collection(database, source.collection, name, watch)


def _ask_to_drop(widget: QWidget, state: WindowState, namespace: Namespace) -> None:
    def work(database: Database, watch: Watch) -> None:
        database.use(namespace.database).command({"drop": namespace.collection}, watch)

    size = state.contents.size_of(namespace)
    held = "documents" if size is None else counted(size, "document")
    question = f"Drop “{namespace.label}” and its {held}?"
    if state.contents.listed(namespace).kind is CollectionKind.VIEW:
        question = f"Drop the view “{namespace.label}”? The documents of its source stay."
    drop = partial(
        state.changes.run,
        f"drop {namespace.label}",
        work,
        lambda _: state.notifications.success(f"Dropped {namespace.label}"),
        connection=namespace.connection,
    )
    confirm_drop(widget, question, namespace.connection, drop)


def confirm_drop(
    widget: QWidget, question: str, connection: str, drop: Callable[[], object]
) -> None:
    if connection:
        dialogs.confirm(widget, question, "Drop", drop)
    else:
        question += " You can undo this until the workspace closes."
        dialogs.ask(widget, question, {"Drop": drop})
