"""A tree widget that shows nodes, and folds, opens and drags them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from mapfold.gui.browser.delegate import NodeDelegate, NodeItem
from mapfold.gui.browser.memory import SidebarMemory
from mapfold.gui.browser.nodes import Node, Target
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.text import tooltip

_Policy = QTreeWidgetItem.ChildIndicatorPolicy
_CHOOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class NodeTree(QTreeWidget):
    """Lines keep their items from one `show_nodes` to the next, and with them the focus."""

    chosen = TypedSignal[Target, bool]()  # And whether its tab is to be kept.

    def __init__(self, memory: SidebarMemory) -> None:
        super().__init__()
        self._memory = memory
        self._in_front: Target | None = None
        self._is_filtered = False
        self.setAccessibleName("Collections, jobs and history")
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setExpandsOnDoubleClick(False)
        self.setItemDelegate(NodeDelegate(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

        self.itemClicked.connect(lambda item: self._choose(item, keep=False))
        self.itemDoubleClicked.connect(self._keep)
        self.itemExpanded.connect(self._follow_folding)
        self.itemCollapsed.connect(self._follow_folding)

    def lines(self, branch: QTreeWidgetItem | None = None) -> Iterator[NodeItem]:
        """Those that are not folded away, from the top."""
        for item in _children(branch or self.invisibleRootItem()):
            yield item
            if item.isExpanded():
                yield from self.lines(item)

    def show_nodes(self, roots: Iterable[Node], *, is_filtered: bool) -> None:
        self._is_filtered = is_filtered
        with QSignalBlocker(self):
            self._fill(self.invisibleRootItem(), (), roots)
        self.scheduleDelayedItemsLayout()

    def highlight(self, target: Target | None) -> None:
        if target != self._in_front:
            self._in_front = target
            self._mark_in_front()

    def go_to(self, keys: Sequence[str]) -> None:
        """Unfold the branches down to a line, and put the focus on it."""
        branch = self.invisibleRootItem()
        for key in keys:
            branch.setExpanded(True)
            branch = next((item for item in _children(branch) if item.keys[-1] == key), branch)
        self.setCurrentItem(branch)
        self.scrollToItem(branch)
        self.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def show_branch(self, keys: Sequence[str]) -> None:
        """If the focus is on this line, bring as much of its branch into view as fits."""
        item = self.currentItem()
        if isinstance(item, NodeItem) and item.keys == tuple(keys):
            self.scrollToItem([item, *self.lines(item)][-1])
            self.scrollToItem(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._note_keys(True)
        item, key = self.currentItem(), event.key()
        if isinstance(item, NodeItem) and key in _CHOOSING_KEYS:
            self._choose(item, keep=key != Qt.Key.Key_Space)
        elif isinstance(item, NodeItem) and key == Qt.Key.Key_Right and _is_closed_root(item):
            self._choose(item, keep=False)
        elif item and key == Qt.Key.Key_Left and not item.isExpanded():
            self.setCurrentItem(item.parent() or item)
        elif item and key == Qt.Key.Key_Right and item.isExpanded():
            self.setCurrentItem(item.child(0) or item)
        elif key != Qt.Key.Key_Asterisk:  # It would unfold, and so read, every folder on disk.
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._note_keys(False)
        super().mousePressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        reasons = Qt.FocusReason
        if event.reason() in (
            *(reasons.TabFocusReason, reasons.BacktabFocusReason, reasons.ShortcutFocusReason),
        ):
            self._note_keys(True)
        super().focusInEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()  # Remarks wrap.

    def _mark_in_front(self) -> None:
        for item in self.lines():
            item.is_highlighted = self._is_in_front(item.node)
        self.viewport().update()

    def _is_in_front(self, node: Node) -> bool:
        return node.target is not None and node.target == self._in_front

    def _note_keys(self, uses_keys: bool) -> None:
        """The line with the focus is outlined only for someone at the keyboard."""
        self.setProperty("usesKeys", uses_keys)
        self.viewport().update()

    def _fill(self, branch: QTreeWidgetItem, keys: tuple[str, ...], nodes: Iterable[Node]) -> None:
        wanted = {(*keys, node.key or node.text): node for node in nodes}
        for place in reversed(range(branch.childCount())):
            if _child(branch, place).keys not in wanted:
                branch.takeChild(place)
        present = {item.keys: item for item in _children(branch)}
        for place, (path, node) in enumerate(wanted.items()):
            item = present.get(path) or NodeItem(path)
            item.node = node
            if branch.child(place) is not item:
                branch.removeChild(item)
                branch.insertChild(place, item)
            self._describe(item)

    def _describe(self, item: NodeItem) -> None:
        node = item.node
        item.is_highlighted = self._is_in_front(node)
        item.setText(0, node.text)
        item.setToolTip(0, tooltip(node.about) if node.about else "")
        item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, f"{node.note} {node.about}")
        item.setChildIndicatorPolicy(
            _Policy.ShowIndicator if node.children else _Policy.DontShowIndicatorWhenChildless
        )
        is_open = node.is_match_inside or self._memory.folding.get(item.keys, node.starts_open)
        self._unfold(item, bool(node.children) and is_open)

    def _unfold(self, item: NodeItem, is_open: bool) -> None:
        children = item.node.children
        self._fill(item, item.keys, children() if children and is_open else ())
        item.setExpanded(is_open)

    def _follow_folding(self, item: NodeItem) -> None:
        is_open = item.isExpanded()
        if not self._is_filtered:
            self._memory.folding[item.keys] = is_open
            self._memory.save()
        with QSignalBlocker(self):
            self._unfold(item, is_open)

    def _choose(self, item: NodeItem, *, keep: bool) -> None:
        node = item.node
        if node.target is not None:
            self.chosen.emit(node.target, keep)
        elif node.call:
            self._memory.folding.pop(item.keys, None)  # So that a server unfolds as it connects.
            node.call()
        elif node.children:
            item.setExpanded(not item.isExpanded())

    def _keep(self, item: NodeItem) -> None:
        if item.node.target is not None:  # For any other line, the first click did all.
            self._choose(item, keep=True)


def _is_closed_root(item: NodeItem) -> bool:
    return item.node.role == "root" and not item.node.children


def _child(branch: QTreeWidgetItem, place: int) -> NodeItem:
    item = branch.child(place)
    assert isinstance(item, NodeItem)
    return item


def _children(branch: QTreeWidgetItem) -> list[NodeItem]:
    return [_child(branch, place) for place in range(branch.childCount())]
