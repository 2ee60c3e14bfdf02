"""Small panels and menus that float over the window."""

from __future__ import annotations

from PySide6.QtCore import QMargins, QPoint, Qt
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from mapfold.gui.widgets.layout import GAP, Item, column

_INSET = QMargins(12, 12, 12, 12)


class Popup(QFrame):
    """A panel that floats under a button until the user clicks elsewhere or presses Esc."""

    def __init__(self, parent: QWidget, width: int) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._width = width

    def set_parts(self, *parts: Item) -> None:
        """Its height follows theirs."""
        layout = column(*parts, gap=GAP, inset=_INSET)
        layout.addStrut(self._width)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    def open_under(self, button: QWidget) -> None:
        self.adjustSize()
        corner = button.mapToGlobal(QPoint(button.width(), button.height() + 2))
        bar = button.parentWidget() or button
        self.move(max(corner.x() - self.width(), bar.mapToGlobal(QPoint()).x()), corner.y())
        self.show()
        self.setFocus()

    def open_at(self, point: QPoint) -> None:
        """With its corner there, or as far to the left as keeps it within the window."""
        self.adjustSize()
        window = (self.parentWidget() or self).window()
        self.move(min(point.x(), window.geometry().right() - self.width()), point.y())
        self.show()
        self.setFocus()


def context_menu(parent: QWidget) -> QMenu:
    """An empty menu that is deleted once it has closed."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu
