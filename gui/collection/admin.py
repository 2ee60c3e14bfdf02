"""Creating, renaming, duplicating and dropping collections. Each is one step to undo."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.database import DEFAULT_DATABASE, Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Offers
from mapfold.gui.catalog import Catalog, unused_name
from mapfold.gui.documents.sources import Namespace
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.text import counted

Open = Callable[[Namespace], object]
_Making = Callable[[Database, str, Watch], object]


def ask_for_new_collection(widget: QWidget, catalog: Catalog, open: Open) -> None:
    def create(database: Database, name: str, watch: Watch) -> None:
        database.command({"create": name}, watch)

    _ask_name(widget, catalog, "Create", Namespace(DEFAULT_DATABASE, "untitled"), create, open)


def collection_offers(
    widget: QWidget, catalog: Catalog, namespace: Namespace, open: Open
) -> Offers:
    ask = partial(_ask_name, widget, catalog, open=open)
    copy = Namespace(namespace.database, f"{namespace.collection}_copy")
    return {
        Action.RENAME_COLLECTION: partial(ask, "Rename", namespace, partial(_rename, namespace)),
        Action.DUPLICATE_COLLECTION: partial(ask, "Duplicate", copy, partial(_copy, namespace)),
        Action.DROP_COLLECTION: partial(_ask_to_drop, widget, catalog, namespace),
    }


def _ask_name(
    widget: QWidget, catalog: Catalog, verb: str, proposal: Namespace, make: _Making, open: Open
) -> None:
    taken = catalog.sizes_beside(proposal)

    def named(name: str) -> None:
        def work(database: Database, watch: Watch) -> None:
            database = database.use(proposal.database)
            reply = database.command({"listCollections": 1, "filter": {"name": name}}, watch)
            if list(database.rows(reply)):
                raise Error(ErrorCode.NamespaceExists, f"there is already a collection {name}")
            make(database, name, watch)

        made = Namespace(proposal.database, name)
        show = partial(catalog.refresh, partial(open, made))
        catalog.perform(f"{verb.lower()} collection", work, lambda _: show())

    name = proposal.collection
    dialogs.ask_name(
        widget, verb, name if verb == "Rename" else unused_name(name, taken, "_"), taken, named
    )


def _rename(source: Namespace, database: Database, name: str, watch: Watch) -> None:
    old, new = (f"{source.database}.{each}" for each in (source.collection, name))
    database.command({"renameCollection": old, "to": new, "$db": "admin"}, watch)


def _copy(source: Namespace, database: Database, name: str, watch: Watch) -> None:
    indexes = list(database.rows(database.command({"listIndexes": source.collection}, watch)))
    pipeline = [{"$out": name}]
    database.command({"aggregate": source.collection, "pipeline": pipeline, "cursor": {}}, watch)
    if others := [index for index in indexes if index["name"] != "_id_"]:
        database.command({"createIndexes": name, "indexes": others}, watch)


def _ask_to_drop(widget: QWidget, catalog: Catalog, namespace: Namespace) -> None:
    def work(database: Database, watch: Watch) -> None:
        database.use(namespace.database).command({"drop": namespace.collection}, watch)

    size = counted(catalog.collections.get(namespace, 0), "document")
    drop = partial(catalog.perform, f"drop {namespace}", work)
    question = f"Drop “{namespace}” and its {size}? You can undo this until the workspace closes."
    dialogs.ask(widget, question, {"Drop": drop})
