"""The pane beside a job: its pages above, and hints below while there are any."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import BAR, column, frame, row
from mapfold.gui.widgets.lazy_page import Content, LazyPage

_SETTING = "side_pane"
_NARROWEST = 280
_LOWER_SHARE = 0.35  # At most, while the pages show.


class LatePage(LazyPage[Content]):
    """A page that is filled after its first paint, so that its tab opens sooner."""

    def showEvent(self, event: QShowEvent) -> None:
        if self.is_made:
            self.content.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.is_made:
            QTimer.singleShot(0, self, lambda: self.content.show())


class SidePane(QWidget):
    """The pane of explanations. Whether it was left open is remembered for new tabs."""

    changed = Signal()
    wanted = Signal()  # It is about to open, so whatever it gave way to should go.

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setMinimumWidth(_NARROWEST)
        self.pages = QTabWidget(self)
        self.pages.setAccessibleName("Explanations")
        self.close_button = icon_button("Close the pane", "close")
        self.close_button.clicked.connect(self.toggle)
        self.pages.setCornerWidget(frame("", row(self.close_button), BAR), Qt.Corner.TopRightCorner)
        self._layout = column(self.pages, grow=self.pages)
        self.setLayout(self._layout)
        self._lower: QWidget | None = None
        self._gives_way = False
        self.pages.setVisible(bool(QSettings().value(_SETTING, True, bool)))
        self.pages.currentChanged.connect(self.changed)
        self.fit()

    def add_lower(self, make: Callable[[QWidget], Content]) -> Content:
        self._lower = lower = make(self)
        self._layout.addWidget(lower)
        return lower

    def toggle(self) -> None:
        self.pages.setVisible(self.pages.isHidden())
        QSettings().setValue(_SETTING, not self.pages.isHidden())
        self.fit()

    def open(self, page: QWidget) -> None:
        if self._gives_way:
            self.wanted.emit()
        self.pages.setCurrentWidget(page)
        self.pages.show()
        self.fit()

    def make_way(self, gives_way: bool) -> None:
        """Stand aside for a while, as for a chart."""
        self._gives_way = gives_way
        self.fit()

    def fit(self) -> None:
        has_lower = self._lower is not None and not self._lower.isHidden()
        self.setVisible(not self._gives_way and (has_lower or not self.pages.isHidden()))
        self._limit_lower()
        self.changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._limit_lower()

    def _limit_lower(self) -> None:
        if self._lower:
            share = 1 if self.pages.isHidden() else _LOWER_SHARE
            self._lower.setMaximumHeight(round(self.height() * share))
