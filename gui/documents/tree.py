"""A few documents as an outline of fields, values and types. Branches fill as they open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QRect, Qt
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem

from mapfold.core.browsing import cells
from mapfold.core.browsing.copying import sheet_text
from mapfold.core.browsing.places import ValuePosition, is_nested, names_in
from mapfold.core.values.types import Document, type_name
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.widgets.item_views import Index
from mapfold.gui.widgets.text import tooltip

_FIELD, _VALUE, _TYPE = range(3)
_MOST_BRANCHES = 100  # More are grouped, as "100 … 199".


class _Node(QTreeWidgetItem):
    """A value or, if `is_group`, a run of the `names` within one."""

    def __init__(
        self, place: ValuePosition, value: Any, names: Sequence[str | int] | None = None
    ) -> None:
        super().__init__()
        self.place, self.value, self.names = place, value, names
        self.is_group = names is not None
        if is_nested(value):
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        if names is not None:
            self.setText(_FIELD, cells.cell_text(f"{names[0]} … {names[-1]}"))
            return
        self.setText(_FIELD, cells.cell_text(place.path[-1] if place.path else str(place.row + 1)))
        self.setText(_VALUE, cells.cell_text(value))
        self.setText(_TYPE, _kind(value))
        self.setToolTip(_VALUE, tooltip(cells.tip_text(value)))
        font = self.font(_VALUE)
        font.setItalic(cells.is_blank(value))
        self.setFont(_VALUE, font)

    def data(self, column: int, role: int) -> Any:
        # A colour that was set on the item would not follow the theme.
        if role == Qt.ItemDataRole.ForegroundRole:
            if column == _VALUE and cells.is_blank(self.value):
                return theme.colour("faint")
            if column == _TYPE or self.is_group or (column == _VALUE and is_nested(self.value)):
                return theme.colour("muted")
        return super().data(column, role)

    @property
    def key(self) -> tuple[ValuePosition, str]:
        return self.place, self.text(_FIELD)

    def branches(self) -> list[_Node]:
        if not self.childCount() and is_nested(self.value):
            self.addChildren(list(self._grown()))
        return [node for n in range(self.childCount()) if isinstance(node := self.child(n), _Node)]

    def holds(self, place: ValuePosition) -> bool:
        depth = len(self.place.path)
        if self.names is None:
            return self.place == ValuePosition(place.row, place.path[:depth])
        name = place.path[depth]
        return (int(name) if isinstance(self.names, range) else name) in self.names

    def _grown(self) -> Iterator[_Node]:
        names, step = self.names or names_in(self.value), 1
        while len(names) > step * _MOST_BRANCHES:
            step *= _MOST_BRANCHES
        for start in range(0, len(names), step):
            if step > 1:
                yield _Node(self.place, self.value, names[start : start + step])
            else:
                path = (*self.place.path, str(names[start]))
                yield _Node(ValuePosition(self.place.row, path), self.value[names[start]])


class DocumentTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self._roots: list[_Node] = []
        self._open: set[tuple[ValuePosition, str]] = set()
        self.setAccessibleName("Documents as a tree")
        self.setHeaderLabels(["Field", "Value", "Type"])
        self.setUniformRowHeights(True)
        self.setExpandsOnDoubleClick(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_VALUE, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_FIELD, 240)
        self.setColumnWidth(_TYPE, 160)
        self.itemExpanded.connect(self._fill)
        self.itemCollapsed.connect(lambda node: self._open.discard(node.key))

    def show_documents(self, first: int, documents: list[Document], *, afresh: bool) -> None:
        """Unless `afresh`, the same branches stay open."""
        self.clear()
        self._roots = [
            _Node(ValuePosition(row), found) for row, found in enumerate(documents, first)
        ]
        self.addTopLevelItems(self._roots)
        if afresh:
            self._open = {root.key for root in self._roots[:1]}
        self._reopen(self._roots)

    def enabled_actions(self) -> Handlers:
        return {Action.COPY: self.copy}

    def current_place(self) -> ValuePosition | None:
        node = self.currentItem()
        return node.place if isinstance(node, _Node) else None

    def place_at(self, index: Index) -> ValuePosition | None:
        """That of the value which a cell shows. An open branch shows its values itself."""
        node = self.itemFromIndex(index)
        if not isinstance(node, _Node) or node.is_group or node.isExpanded():
            return None
        return node.place if index.column() == _VALUE else None

    def current_rect(self) -> QRect:
        return self.visualRect(self.currentIndex().siblingAtColumn(_VALUE))

    def selected_rows(self) -> set[int]:
        return {node.place.row for node in self.selectedItems() if isinstance(node, _Node)}

    def selected_places(self) -> Iterator[ValuePosition]:
        for node in (node for node in self.selectedItems() if isinstance(node, _Node)):
            if node.names is None:
                yield node.place
            else:
                yield from (
                    ValuePosition(node.place.row, (*node.place.path, str(n))) for n in node.names
                )

    def reveal(self, place: ValuePosition) -> None:
        nodes, found = self._roots, None
        while node := next((node for node in nodes if node.holds(place)), None):
            found, nodes = node, [] if node.place == place else node.branches()
        if found:
            # Left to itself, Qt would add to the selection while Ctrl is down, as in Ctrl+2.
            flag = QItemSelectionModel.SelectionFlag
            self.setCurrentItem(found, _FIELD, flag.ClearAndSelect | flag.Rows)
            self.scrollToItem(found)

    def toggle_current(self) -> None:
        if node := self.currentItem():
            node.setExpanded(not node.isExpanded())

    def copy(self) -> None:
        nodes = [node for node in self.selectedItems() if isinstance(node, _Node)]
        if rows := [[node.value] for node in nodes if not node.is_group]:
            QApplication.clipboard().setText(sheet_text(rows))

    def _fill(self, node: _Node) -> None:
        self._open.add(node.key)
        self._reopen(node.branches())

    def _reopen(self, nodes: list[_Node]) -> None:
        for node in nodes:
            if node.key in self._open:
                node.branches()
                node.setExpanded(True)


def _kind(value: Any) -> str:
    if type(value) in (dict, list):
        size = counted(len(value), "item" if type(value) is list else "field")
        return f"{type_name(value)}, {size}"
    return type_name(value)
