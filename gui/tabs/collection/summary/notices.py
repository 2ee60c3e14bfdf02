"""Notices about a summary or a query, each with the buttons that fix its cause."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.notices import Notice
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.rows import discard
from mapfold.gui.widgets.text import label, tooltip

_MOST_SHOWN = 5


class NoticeList(QFrame):
    remedied = TypedSignal[Summary]()

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self._cards: list[QWidget] = []
        self._list = column(gap=6, inset=QMargins(12, 8, 8, 8))
        self.setLayout(self._list)
        self.hide()

    def show_notices(self, notices: Iterable[Notice]) -> None:
        self.notices = list(notices)
        while self._cards:
            discard(self._cards.pop())
        self._cards = [self._card(notice) for notice in self.notices[:_MOST_SHOWN]]
        if rest := self.notices[_MOST_SHOWN:]:
            self._cards.append(more := label(f"And {len(rest)} more…", "caption"))
            more.setToolTip(tooltip("\n".join(notice.text for notice in rest)))
        for card in self._cards:
            self._list.addWidget(card)
            card.show()
        self.setEnabled(True)
        self.setVisible(bool(self.notices))

    def _card(self, notice: Notice) -> QWidget:
        text = label(notice.text, "" if notice.is_warning else "caption", wraps=True, shrinks=True)
        if not notice.is_warning:
            return text
        lines = column(text, gap=6)
        for caption, summary in notice.remedies.items():
            button = QPushButton(caption)
            button.clicked.connect(lambda _=False, summary=summary: self.remedied.emit(summary))
            lines.addLayout(row(button, None))
        return frame("notice", lines, QMargins(8, 6, 8, 8))
