"""An array or object that was stepped into, as a table with a row for each thing in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.pages import Pages
from mapfold.core.browsing.places import ValuePosition, names_in
from mapfold.core.browsing.sources import ColumnSort, Documents
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.widgets.item_views import Index


class _Contents(Struct, frozen=True):
    """A nested value as a source. Objects are rows as they are; other items get a column."""

    place: ValuePosition
    value: Any
    names: Sequence[str | int]
    are_objects: bool

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        for name in self.names:
            yield self.value[name] if self.are_objects else {"value": self.value[name]}


class NestedModel(DocumentModel):
    _contents: _Contents  # Those on show, which the source is ahead of while it loads.

    def load_value(
        self, place: ValuePosition, value: Document | list[Any], at_least: int = 1
    ) -> None:
        items = value.values() if isinstance(value, dict) else value
        are_objects = all(type(item) is dict and item for item in items)
        self.load(_Contents(place, value, names_in(value), are_objects), at_least=at_least)

    def place(self, index: Index) -> ValuePosition:
        row = self.row_place(index.row())
        column = self.columns[index.column()][0 if self._contents.are_objects else 1 :]
        return ValuePosition(row.row, (*row.path, *column))

    def row_place(self, row: int) -> ValuePosition:
        holder = self._contents.place
        return ValuePosition(holder.row, (*holder.path, self.row_name(row)))

    def row_name(self, row: int) -> str:
        return str(self._contents.names[row])

    def _replace(self, pages: Pages) -> None:
        assert isinstance(self.source, _Contents)
        self._contents = self.source
        super()._replace(pages)
