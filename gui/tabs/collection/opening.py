"""How a collection gets its tab, from the browser or from a draft."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from mapfold.core.jobs.queries import TypedQuery
from mapfold.core.namespace import Namespace
from mapfold.gui.tabs.collection.draft import CollectionDraft
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs

if TYPE_CHECKING:  # The window starts sooner without it.
    from mapfold.gui.tabs.collection.tab import CollectionTab


def _open(tabs: Tabs, namespace: Namespace) -> CollectionTab:
    from mapfold.gui.tabs.collection.tab import CollectionTab

    tabs.add(tab := CollectionTab(tabs.state, namespace, tabs.open, tabs.holder))
    return tab


def _restore(tabs: Tabs, draft: CollectionDraft) -> Tab | None:
    namespace = Namespace(draft.database, draft.collection, draft.connection)
    # Only its server can tell whether a collection is still there.
    is_wanted = bool(draft.connection) or namespace in tabs.state.contents.collections
    if not (is_wanted or draft.dialogs):
        return None
    tab = cast("CollectionTab", tabs.open(namespace))
    if (query := TypedQuery.from_json({"filter": draft.query, **draft.shape})) != TypedQuery():
        tab.query.show_query(query)
        tab.documents.search()
    tab.first_choices = draft.choices
    if draft.shows_summary:
        tab.show_summary()
    for dialog in draft.dialogs:
        tab.documents.edits.restore(dialog)
    return tab


COLLECTION_KIND = TabKind(Namespace, _open, CollectionDraft, _restore)
