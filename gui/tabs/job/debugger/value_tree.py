"""Values as a tree in sections. Its branches stay open from one moment to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QTreeWidget, QTreeWidgetItem

from mapfold.core.insight.debugger.values import ValuePreview
from mapfold.gui import theme
from mapfold.gui.widgets.text import tooltip

Fetch = Callable[[Sequence[str], int, Callable[[ValuePreview], object]], object]

_NAME, _VALUE = range(2)
_COLOURS = {
    **dict.fromkeys(("number", "bigint"), "number"),
    **dict.fromkeys(("boolean", "null", "undefined"), "keyword"),
    **dict.fromkeys(("date", "bson", "regex"), "builtin"),
    **dict.fromkeys(("error", "failure"), "error"),
    **dict.fromkeys(("function", "getter", "cycle", "uninitialized", "note"), "muted"),
    "string": "string",
}
_Role = Qt.ItemDataRole


class Row(Struct, frozen=True):
    """A named value, which was `before` if it has just changed.

    More of its members can be fetched along `path`, if it has one. It may do something when it is
    clicked, or `remove` itself.
    """

    name: str
    value: ValuePreview
    before: ValuePreview | None = None
    path: tuple[str, ...] = ()
    click: Callable[[], object] | None = None
    remove: Callable[[], object] | None = None
    is_strong: bool = False


def note(text: str) -> ValuePreview:
    """Words in the place of a value."""
    return ValuePreview("note", text)


class _Item(QTreeWidgetItem):
    def __init__(self, key: tuple[str, ...], row: Row, font: QFont) -> None:
        super().__init__([row.name, row.value.brief(120)])
        self.key, self.row = key, row
        self.setFont(_VALUE, font)
        font = QFont(font)
        font.setBold(row.is_strong)
        self.setFont(_NAME, font)
        if row.value.size:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def data(self, column: int, role: int) -> Any:
        # A colour that was set on the item would not follow the theme.
        row = self.row
        if role == _Role.ForegroundRole and column == _VALUE:
            return theme.colour(_COLOURS.get(row.value.kind, "text"))
        if role == _Role.ForegroundRole and row.click and not row.is_strong:
            return theme.colour("accent")
        if role == _Role.BackgroundRole and row.before:
            return theme.colour("warning_tint")
        if role == _Role.ToolTipRole:
            was = f"\nwas {row.before.brief(400)}" if row.before else ""
            return tooltip(row.value.brief(400) + was if column == _VALUE else row.name)
        return super().data(column, role)


class ValueTree(QTreeWidget):
    def __init__(self, name: str, fetch: Fetch) -> None:
        super().__init__()
        self._fetch = fetch
        self._toggled: dict[tuple[str, ...], bool] = {}
        self._version = 0
        self._code_font = theme.code_font()
        self._code_font.setPixelSize(12)
        self.setAccessibleName(name)
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setColumnWidth(_NAME, 160)
        self.itemExpanded.connect(partial(self._note_toggle, True))
        self.itemCollapsed.connect(partial(self._note_toggle, False))
        self.itemClicked.connect(self._click)

    def show_sections(self, sections: Iterable[tuple[str, str, Sequence[Row]]]) -> None:
        """Each is a title, a remark and rows. One without rows or a remark is left out."""
        scrolled = self.verticalScrollBar().value()
        self._version += 1
        self.clear()
        for title, remark, rows in sections:
            if rows or remark:
                section = _Item((title,), Row(title, note(remark), is_strong=True), self.font())
                self.addTopLevelItem(section)
                self._add(section, rows)
                section.setExpanded(self._toggled.get(section.key, True))
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if not isinstance(item, _Item):
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(item.row.value.brief(10**6))
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and item.row.remove:
            item.row.remove()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._click(item)
        else:
            super().keyPressEvent(event)

    def _add(self, parent: _Item, rows: Iterable[Row]) -> None:
        items = [_Item((*parent.key, row.name), row, self._code_font) for row in rows]
        parent.addChildren(items)
        for item in items:
            if item.row.value.size and self._toggled.get(item.key):
                item.setExpanded(True)

    def _note_toggle(self, is_open: bool, item: _Item) -> None:
        self._toggled[item.key] = is_open
        row = item.row
        if is_open and row.value.size and not item.childCount():
            self._add_members(item, row.value)
            if not row.value.members:
                self._fetch_more(item)

    def _add_members(self, item: _Item, value: ValuePreview) -> None:
        path, before = item.row.path, item.row.before
        rows = [
            Row(name, member, _earlier(before, name, member), path and (*path, name))
            for name, member in value.members
        ]
        if (rest := item.row.value.size - item.childCount() - len(rows)) > 0:
            more = partial(self._fetch_more, item) if path else None
            rows.append(Row(f"… {rest:,} more", note(""), click=more))
        self._add(item, rows)

    def _fetch_more(self, item: _Item) -> None:
        version, skip = self._version, item.childCount() - 1

        def take(value: ValuePreview) -> None:
            if version == self._version and item.childCount() - 1 == skip:
                item.takeChild(skip)
                self._add_members(item, value)

        if item.row.path:
            self._fetch(item.row.path, skip, take)

    def _click(self, item: _Item) -> None:
        if item.row.click:
            item.row.click()


def _earlier(holder: ValuePreview | None, name: str, member: ValuePreview) -> ValuePreview | None:
    """What a member was, if that is known to differ."""
    if not holder or holder.kind not in ("object", "array"):
        return None
    if (old := holder.member(name)) is None:
        return note("absent") if len(holder.members) == holder.size else None
    return old if old != member else None
