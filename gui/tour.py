"""The tour, shown a step at a time over a corner of the window, so that it can be followed."""

from __future__ import annotations

import re

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton

from mapfold.gui.keys import key_text
from mapfold.gui.theme import RESOURCES
from mapfold.gui.widgets.buttons import close_button, primary_button
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.text import label


def tour_steps() -> list[tuple[str, str]]:
    """Each heading and its Markdown, without pictures or the lines that lead to other pages."""
    page = (RESOURCES / "tour.md").read_text(encoding="utf-8")
    page = "\n\n".join(part for part in page.split("\n\n") if "](" not in part)
    page = re.sub(r"Ctrl\+\w+|\bF\d+\b", lambda keys: key_text(keys[0]), page)
    _, *parts = re.split(r"(?m)^#+ (?:\d+\. )?(.*)\n", page)
    return [(title, text.strip()) for title, text in zip(parts[::2], parts[1::2], strict=True)]


class Tour(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._steps, self._place = tour_steps(), 0
        self.title, self._count = label(role="strong"), label(role="muted")
        self.text = label(wraps=True, selectable=True)
        self.text.setTextFormat(Qt.TextFormat.MarkdownText)
        self._back, self._next = QPushButton("Back"), primary_button("Next")
        top = row(self.title, None, close_button(self))
        bottom = row(self._count, None, self._back, self._next)
        self.setLayout(column(top, self.text, bottom, gap=GAP, inset=QMargins(14, 10, 10, 10)))

        self._back.clicked.connect(lambda: self._go_to(self._place - 1))
        self._next.clicked.connect(lambda: self._go_to(self._place + 1))

    def begin(self) -> None:
        self._go_to(0)
        self._next.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()
        else:
            super().keyPressEvent(event)

    def _go_to(self, place: int) -> None:
        self._place, last = place, len(self._steps) - 1
        if place <= last:
            title, text = self._steps[place]
            self.title.setText(title)
            self.text.setText(text)
            self._count.setText(f"{place} of {last}" if place else "")
            self._back.setEnabled(place > 0)
            self._next.setText("Done" if place == last else "Next")
        self.setVisible(place <= last)
