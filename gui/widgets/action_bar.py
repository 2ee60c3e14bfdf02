"""The row of buttons at the top of a tab."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QMargins, QObject, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QLayout,
    QMenu,
    QSizePolicy,
    QTabBar,
    QTabWidget,
    QToolButton,
    QWidget,
)

from mapfold.gui import theme
from mapfold.gui.widgets.buttons import bound, show_label
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.layout import row

BAR_HEIGHT = 36
_ICON_WIDTH = 30  # Of a button without its label.
_UNLIMITED = 10_000
_LABELLED = Qt.ToolButtonStyle.ToolButtonTextBesideIcon


class ActionBar(QFrame):
    """One row of a fixed height, filled from the left.

    Where room is short, buttons drop their labels from the right, and a primary one keeps its own.
    """

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._labelled: dict[QToolButton, int] = {}  # With the width of each label.
        self._row = row(gap=2, inset=QMargins(6, 0, 6, 1))
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)
        self.setFixedHeight(BAR_HEIGHT)

    def add_primary(self, action: QAction, icon: str) -> QToolButton:
        button = self._add_button(theme.icon(icon, "on_primary"), action.iconText())
        button.setProperty("role", "primary")
        return bound(button, action)

    def add(self, action: QAction, text: str = "") -> QToolButton:
        """`text` stands in for the action's own label."""
        button = self._add_button(action.icon(), text or action.iconText())
        self._labelled[button] = 0
        return bound(button, action)

    def add_icon(self, action: QAction) -> QToolButton:
        """A button that never shows its label."""
        button = self._add_button(action.icon(), action.iconText())
        _set_labelled(button, False)
        return bound(button, action)

    def add_menu(
        self, text: str, icon: str, menu: QMenu, *, is_labelled: bool = True
    ) -> QToolButton:
        """The button takes the menu over, and is enabled while any of its entries is."""
        button = self._add_button(theme.icon(icon), text)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setProperty("role", "menu")
        menu.setParent(button, menu.windowFlags())
        button.setMenu(menu)
        _EnabledByEntries(menu, button)
        if is_labelled:
            self._labelled[button] = 0
        else:
            _set_labelled(button, False)
        return button

    def add_pages(self, pages: QTabWidget) -> QTabBar:
        """Tabs for the pages that it has now, in place of their own row."""
        tabs = QTabBar(self, expanding=False, usesScrollButtons=False)
        tabs.setAccessibleName("Pages")
        for index in range(pages.count()):
            tabs.addTab(pages.tabText(index))
        tabs.currentChanged.connect(pages.setCurrentIndex)
        pages.currentChanged.connect(tabs.setCurrentIndex)
        pages.tabBar().hide()
        pages.setObjectName("pages")
        self._row.addWidget(tabs)
        return tabs

    def add_widget(self, widget: QWidget, *, grows: bool = False) -> None:
        """Labels give way so that it has its size hint. One that `grows` takes the spare room."""
        self._row.addWidget(widget, int(grows))

    def add_separator(self) -> None:
        line = QFrame(self)
        line.setObjectName("separator")
        line.setFixedSize(9, 18)
        self._row.addWidget(line)

    def add_stretch(self) -> None:
        self._row.addStretch(1)

    def minimumSizeHint(self) -> QSize:
        labels = sum(map(_label_width, self._labelled))
        return QSize(self._row.minimumSize().width() - labels, BAR_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return super().event(event)

    def _add_button(self, icon: QIcon, text: str) -> QToolButton:
        button = QToolButton(self, toolButtonStyle=_LABELLED)
        button.setIconSize(QSize(18, 18))
        button.setIcon(icon)
        button.setText(text)
        button.setToolTip(text)
        button.setAccessibleName(text)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._row.addWidget(button)
        return button

    def _fit(self) -> None:
        shown = [button for button in self._labelled if not button.isHidden()]
        room = self.width() - self._row.sizeHint().width() + sum(map(_label_width, shown))
        for button in shown:
            self._labelled[button] = _label_width(button) or self._labelled[button]
            room -= self._labelled[button]
            _set_labelled(button, room >= 0)


class _EnabledByEntries(QObject):
    def __init__(self, menu: QMenu, button: QToolButton) -> None:
        super().__init__(button)
        self._entries = [entry for entry in menu.actions() if not entry.isSeparator()]
        self._button = button
        for entry in self._entries:
            entry.enabledChanged.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self._button.setEnabled(any(entry.isEnabled() for entry in self._entries))


def _set_labelled(button: QToolButton, is_shown: bool) -> None:
    if is_shown != (button.toolButtonStyle() == _LABELLED):
        show_label(button, is_shown)
        restyle(button, "bare", not is_shown)
        button.setMinimumWidth(0 if is_shown else _ICON_WIDTH)
        button.setMaximumWidth(_UNLIMITED if is_shown else _ICON_WIDTH)


def _label_width(button: QToolButton) -> int:
    """What its label takes up now."""
    is_shown = button.toolButtonStyle() == _LABELLED and not button.isHidden()
    return button.sizeHint().width() - _ICON_WIDTH if is_shown else 0
