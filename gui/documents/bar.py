"""The controls above the documents: how to show them, where one is, and which are on show."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QMargins, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QHBoxLayout, QWidget

from mapfold.core.browsing.cells import plain_text
from mapfold.core.browsing.places import ValuePosition
from mapfold.gui.actions import Action
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import icon_button, show_label, tool_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import label, without_mnemonic

MODES = {Action.SHOW_TABLE: "Table", Action.SHOW_TREE: "Tree", Action.SHOW_JSON: "JSON"}
_MOST_CRUMBS = 4


class ModeSwitch(QWidget):
    chosen = TypedSignal[Action]()

    def __init__(self) -> None:
        super().__init__()
        self.buttons = {mode: tool_button(text, mode.value.icon) for mode, text in MODES.items()}
        group = QButtonGroup(self)
        for action, button in self.buttons.items():
            button.setCheckable(True)
            button.setAccessibleName(f"Show as {button.text()}")
            button.setToolTip(f"Show as {button.text()} ({action.value.keys[0]})")
            button.clicked.connect(lambda _=False, action=action: self.chosen.emit(action))
            group.addButton(button)
        self.setLayout(row(*self.buttons.values(), gap=2))


class ControlRow(QFrame):
    """The row that holds them. It never widens its pane: the switch drops its labels instead."""

    def __init__(self, switch: ModeSwitch, controls: QHBoxLayout) -> None:
        super().__init__()
        self._switch, self._controls = switch, controls
        self._is_labelled, self._labelled_width = True, 0
        self.setObjectName("views")
        self.setMinimumWidth(1)
        controls.setContentsMargins(QMargins(6, 2, 8, 3))
        self.setLayout(controls)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        width = self._switch.sizeHint().width()
        if self._is_labelled:
            self._labelled_width = width
        fits = self._controls.minimumSize().width() - width + self._labelled_width <= self.width()
        if fits != self._is_labelled:
            self._is_labelled = fits
            for button in self._switch.buttons.values():
                show_label(button, fits)


class Breadcrumbs(QWidget):
    """The way back out of a nested value: All rows, then a button for each level."""

    chosen = TypedSignal[ValuePosition | None]()

    def __init__(self) -> None:
        super().__init__()
        icons = ["arrow-left", *["chevron-right"] * _MOST_CRUMBS]
        self.buttons = [tool_button(icon=icon) for icon in icons]
        self._places: list[ValuePosition | None] = []
        for number, button in enumerate(self.buttons):
            button.clicked.connect(lambda _=False, n=number: self.chosen.emit(self._places[n]))
        self.setLayout(row(*self.buttons, gap=0))
        self.hide()

    def show_place(self, place: ValuePosition) -> None:
        levels = [
            ValuePosition(place.row, place.path[:depth]) for depth in range(len(place.path) + 1)
        ]
        self._places = [None, *levels[-_MOST_CRUMBS:]]
        for button in self.buttons:
            button.hide()
        for button, level in zip(self.buttons, self._places, strict=False):
            name = "All rows" if level is None else _name(level)
            button.setText(without_mnemonic(name))
            button.setAccessibleName(f"Go to {name}")
            button.show()
        self.show()


class Pager(QWidget):
    turned = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.caption = label(role="muted")
        self.previous = icon_button(
            "Previous documents", "chevron-left", lambda: self.turned.emit(-1)
        )
        self.next = icon_button("Next documents", "chevron-right", lambda: self.turned.emit(1))
        self.setLayout(row(self.previous, self.caption, self.next, gap=4))

    def show_rows(self, rows: range, *, has_more: bool) -> None:
        self.caption.setText(f"{rows.start + 1:,}–{rows.stop:,}" if rows else "")
        self.previous.setEnabled(rows.start > 0)
        self.next.setEnabled(has_more)


def _name(place: ValuePosition) -> str:
    return plain_text(place.path[-1], 16) if place.path else f"Row {place.row + 1:,}"
