"""A task's progress, in words and as a bar."""

from __future__ import annotations

from PySide6.QtWidgets import QProgressBar, QWidget

from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.text import ElidedLabel

_STEPS = 1000  # QProgressBar counts in 32 bits, and a file's bytes may not fit.


class Progress(QWidget):
    def __init__(self, width: int = 240, *, is_stacked: bool = False) -> None:
        """A stacked one has its bar under its caption, and takes what width it is given."""
        super().__init__()
        self.caption = ElidedLabel()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        if is_stacked:
            self.setLayout(column(self.caption, self._bar, gap=GAP // 2))
        else:
            self._bar.setFixedWidth(width)
            self.setLayout(row(self.caption, None, self._bar, gap=2 * GAP))

    def advance(self, caption: str, done: int = 0, total: int = 0) -> None:
        """The bar just keeps moving while the total is unknown, which is 0, or nothing is done."""
        self.caption.setText(caption)
        self._bar.setMaximum(_STEPS if done and total else 0)
        self._bar.setValue(min(_STEPS, done * _STEPS // total) if total else 0)
