"""Buttons: an icon, a link, or the main one of a form."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QToolButton, QWidget

from mapfold.gui import theme


def icon_button(name: str, icon: str, then: Callable[[], object] | None = None) -> QToolButton:
    """`name` is its tooltip, and what a screen reader says."""
    button = QToolButton()
    button.setIcon(theme.icon(icon))
    button.setToolTip(name)
    button.setAccessibleName(name)
    if then:
        button.clicked.connect(lambda: then())
    return button


def tool_button(text: str = "", icon: str = "", tint: str = "muted") -> QToolButton:
    """Text beside an icon."""
    button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setText(text)
    if icon:
        button.setIcon(theme.icon(icon, tint))
    return button


def primary_button(text: str) -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", "primary")
    return button


def menu_button(name: str, icon: str, fill: Callable[[QMenu], object]) -> QToolButton:
    """An icon whose menu is emptied, and given to `fill`, each time that it opens."""
    button = icon_button(name, icon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(menu := QMenu(button))
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    return button


def show_label(button: QToolButton, is_shown: bool) -> None:
    styles = Qt.ToolButtonStyle
    button.setToolButtonStyle(
        styles.ToolButtonTextBesideIcon if is_shown else styles.ToolButtonIconOnly
    )


def close_button(pane: QWidget) -> QToolButton:
    return icon_button("Close", "close", pane.hide)


def picture() -> QToolButton:
    """A place for an icon that takes no clicks. Unlike a label's pixmap, it follows the theme."""
    button = QToolButton()
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return button


def link(caption: str, then: Callable[[], object]) -> QPushButton:
    button = QPushButton(caption, flat=True, autoDefault=False)
    button.clicked.connect(lambda: then())
    return button


def bound(button: QToolButton, action: QAction) -> QToolButton:
    """Unlike a default action, this leaves the button its own label and icon."""
    button.setToolTip(action.toolTip())
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    if action.isCheckable():
        button.setCheckable(True)
        button.setChecked(action.isChecked())
        action.toggled.connect(button.setChecked)
    button.clicked.connect(action.trigger)
    return button
