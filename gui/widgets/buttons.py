"""Small buttons: an icon alone, or a link."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QToolButton, QWidget

from mapfold.gui import theme


def icon_button(name: str, icon: str) -> QToolButton:
    """`name` is its tooltip, and what a screen reader says."""
    button = QToolButton()
    button.setIcon(theme.icon(icon))
    button.setToolTip(name)
    button.setAccessibleName(name)
    return button


def tool_button(text: str = "", icon: str = "", tint: str = "muted") -> QToolButton:
    """Text beside an icon."""
    button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setText(text)
    if icon:
        button.setIcon(theme.icon(icon, tint))
    return button


def close_button(pane: QWidget) -> QToolButton:
    button = icon_button("Close", "close")
    button.clicked.connect(pane.hide)
    return button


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
