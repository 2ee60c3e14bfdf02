"""The row of tabs' captions."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QHoverEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractButton, QTabBar, QWidget

from mapfold.gui import theme
from mapfold.gui.widgets.text import LEFT, tooltip

STRIP_HEIGHT = 32
_EDGE, _ICON, _GAP, _WIDEST_TITLE = 9, 16, 5, 220
_CROSS = QRect(0, 0, 18, 18)
_LEFT, _RIGHT = QTabBar.ButtonPosition.LeftSide, QTabBar.ButtonPosition.RightSide


class Caption(QWidget):
    """A tab's icon and title. QTabBar's own text cannot be italic for one tab alone."""

    def __init__(self, strip: TabStrip) -> None:
        super().__init__(strip)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.title, self.icon_name, self.tint = "", "", ""
        self.is_preview = self.is_modified = False
        self._strip = strip

    @property
    def is_current(self) -> bool:
        return self._strip.tabButton(self._strip.currentIndex(), _LEFT) is self

    def sizeHint(self) -> QSize:
        """The same in both fonts, so that keeping a preview moves nothing."""
        widths = (QFontMetrics(self._font(it)).horizontalAdvance(self.title) for it in (0, 1))
        return QSize(_EDGE + _ICON + _GAP + min(max(widths) + 2, _WIDEST_TITLE), 20)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect().adjusted(_EDGE + _ICON + _GAP, 0, 0, 0)
        with QPainter(self) as painter:
            theme.icon(self.icon_name, self.tint).paint(painter, QRect(_EDGE, 2, _ICON, _ICON))
            painter.setFont(self._font(self.is_preview))
            painter.setPen(theme.colour("text" if self.is_current else "muted"))
            metrics, middle = painter.fontMetrics(), Qt.TextElideMode.ElideMiddle
            painter.drawText(area, LEFT, metrics.elidedText(self.title, middle, area.width()))

    def _font(self, is_italic: int) -> QFont:
        font = QFont(self.font())
        font.setItalic(bool(is_italic))
        return font


class _CloseButton(QAbstractButton):
    """A dot while there are unsaved changes, and a cross on the current tab or under the mouse."""

    def __init__(self, strip: TabStrip, caption: Caption) -> None:
        super().__init__(strip)
        self._strip, self._caption = strip, caption
        self.setFixedSize(_CROSS.width() + 4, _CROSS.height())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName("Close tab")
        self.clicked.connect(self._request)

    @property
    def _index(self) -> int:
        return self._strip.tabAt(self.geometry().center())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.underMouse():
                painter.setBrush(theme.colour("border"))
                painter.drawRoundedRect(_CROSS, 4, 4)
            if self._caption.is_modified and not self.underMouse():
                painter.setBrush(theme.colour("muted"))
                painter.drawEllipse(QRect(5, 5, 8, 8))
            elif self._caption.is_current or self._index == self._strip.hovered:
                theme.icon("close").paint(painter, _CROSS.adjusted(1, 1, -1, -1))

    def _request(self) -> None:
        self._strip.tabCloseRequested.emit(self._index)


class TabStrip(QTabBar):
    """Tabs that scroll, can be dragged, and close on a middle click."""

    def __init__(self) -> None:
        super().__init__(movable=True, expanding=False, usesScrollButtons=True)
        self.hovered = -1
        self._pressed = -1
        self.setAccessibleName("Open collections and jobs")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setFixedHeight(STRIP_HEIGHT)

    def caption(self, index: int) -> Caption:
        caption = self.tabButton(index, _LEFT)
        assert isinstance(caption, Caption)
        return caption

    def insert(self, index: int) -> None:
        self.insertTab(index, "")
        self.setTabButton(index, _LEFT, caption := Caption(self))
        self.setTabButton(index, _RIGHT, _CloseButton(self, caption))

    def describe(
        self, index: int, title: str, icon: tuple[str, str], *, is_modified: bool, is_preview: bool
    ) -> None:
        caption = self.caption(index)
        caption.icon_name, caption.tint = icon
        caption.is_modified, caption.is_preview = is_modified, is_preview
        if title != caption.title:
            caption.title = title
            caption.resize(caption.sizeHint())
            self.setTabToolTip(index, tooltip(title))
            self.setTabText(index, "")  # Which lays the tabs out again.
        self.setAccessibleTabName(index, f"{title}, unsaved" if is_modified else title)
        self.update(self.tabRect(index))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.HoverMove, QEvent.Type.HoverLeave):
            assert isinstance(event, QHoverEvent)
            self.hovered = self.tabAt(event.position().toPoint())
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Each time, Qt either scrolls to the current tab or closes the gap after the last one.
        super().resizeEvent(event)
        super().resizeEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self.tabAt(event.position().toPoint())
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.MiddleButton:
            super().mouseReleaseEvent(event)
        elif self.tabAt(event.position().toPoint()) == self._pressed >= 0:
            self.tabCloseRequested.emit(self._pressed)
