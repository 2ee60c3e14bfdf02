"""What it takes to open a collection's tab again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.namespace import Namespace
from mapfold.gui.connections.marks import KIND_ICONS
from mapfold.gui.tabs.collection.editing.dialog import DialogDraft
from mapfold.gui.tabs.tab import Draft, DraftSummary


@dataclass(frozen=True)
class CollectionDraft(Draft):
    """A collection's tab: its query, and in `dialogs` what is typed in its open dialogs.

    `choices` are those of its summary, as JSON.
    """

    kind = "collection"
    database: str
    collection: str
    query: str
    dialogs: list[DialogDraft] = field(default_factory=list)
    connection: str = ""
    shape: dict[str, Any] = field(default_factory=dict)  # The rest of its `TypedQuery`.
    choices: str = ""
    shows_summary: bool = False
    icon_name: str = KIND_ICONS[CollectionKind.PLAIN]

    def summary(self) -> DraftSummary | None:
        name = Namespace(self.database, self.collection, self.connection)
        summary = DraftSummary(name.label, self.icon_name, name, None, self.connection)
        return None if self.dialogs else summary
