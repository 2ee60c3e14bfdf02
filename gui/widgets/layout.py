"""Rows, columns and splitters, without Qt's default margins."""

from __future__ import annotations

from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

GAP = 8
INSET = QMargins(12, 8, 12, 8)
BAR = QMargins(12, 4, 8, 4)
DIALOG = QMargins(16, 16, 16, 16)
_FLUSH = QMargins()

Item = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, grow: Item = None, gap: int = GAP, inset: QMargins = _FLUSH) -> QHBoxLayout:
    """Side by side. `None` is empty space, and `grow` takes the spare room."""
    return _filled(QHBoxLayout(), items, grow, gap, inset)


def column(*items: Item, grow: Item = None, gap: int = 0, inset: QMargins = _FLUSH) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, grow, gap, inset)


def frame(name: str, layout: QLayout, margins: QMargins = INSET) -> QFrame:
    """A panel that the style sheet knows by `name`."""
    box = QFrame()
    box.setObjectName(name)
    layout.setContentsMargins(margins)
    box.setLayout(layout)
    return box


def panel(layout: QLayout) -> QWidget:
    """A plain widget around a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def splitter(orientation: Qt.Orientation, *shares: tuple[QWidget, int]) -> QSplitter:
    split = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for widget, _ in shares:
        split.addWidget(widget)
    # Sizes far beyond the widgets' minimums make Qt keep their proportions.
    split.setSizes([share * 1000 for _, share in shares])
    return split


def stacked(*pages: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for page in pages:
        stack.addWidget(page)
    return stack


def scrolling(content: QWidget) -> QScrollArea:
    """A scroll area that Tab passes over."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def order_focus(*parts: QWidget) -> None:
    """Make Tab go through these parts in turn, and through each in the order that it has."""
    window = parts[0].window()
    chain = [window]
    while (widget := chain[-1].nextInFocusChain()) and widget is not window:
        chain.append(widget)
    stops = [w for w in chain if w.focusPolicy() & Qt.FocusPolicy.TabFocus and not w.focusProxy()]
    for earlier, later in pairwise(w for part in parts for w in stops if part.isAncestorOf(w)):
        QWidget.setTabOrder(earlier, later)


def _filled(box: Box, items: tuple[Item, ...], grow: Item, gap: int, inset: QMargins) -> Box:
    box.setContentsMargins(inset)
    box.setSpacing(gap)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))
        else:
            box.addWidget(item, int(item is grow))
    return box
