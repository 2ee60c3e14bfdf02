"""A message in place: an error, or a note with one thing to do about it."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from mapfold.core.errors import Error
from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.widgets.buttons import close_button, picture
from mapfold.gui.widgets.fields import set_faulty
from mapfold.gui.widgets.layout import INSET, row, scrolling
from mapfold.gui.widgets.text import label

Remedy = tuple[str, Callable[[], object]]

_TALLEST = 120
_LONGEST = 4000


class MessageCard(QFrame):
    """A message, with a `button` that hides it and applies its remedy."""

    def __init__(self, message: QLabel) -> None:
        super().__init__()
        self._message = message
        self._remedy: Callable[[], object] = lambda: None
        self.button = QPushButton()
        self.button.clicked.connect(self.hide)
        self.button.clicked.connect(lambda: self._remedy())

    @property
    def text(self) -> str:
        """The message on show, if any."""
        return "" if self.isHidden() else self._message.text()

    def _present(self, text: str, remedy: Remedy | None) -> None:
        caption, self._remedy = remedy or ("", lambda: None)
        self._message.setText(text)
        self.button.setText(caption)
        self.button.setVisible(bool(remedy))
        self.show()


class Banner(MessageCard):
    def __init__(self) -> None:
        super().__init__(label(wraps=True, selectable=True))
        self._sign = picture()
        self._scroller = scrolling(self._message)
        dismiss = close_button(self)

        layout = row(
            self._sign, self._scroller, self.button, dismiss, grow=self._scroller, inset=INSET
        )
        for corner in (self._sign, dismiss):
            layout.setAlignment(corner, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self._scroller.installEventFilter(self)
        self.hide()

    def show_error(self, error: Error | str) -> None:
        self._show(str(error), ("alert-circle", "error"), None)
        set_faulty(self, True)

    def show_note(self, text: str, remedy: Remedy | None = None) -> None:
        self._show(text, ("information", "accent"), remedy)
        set_faulty(self, False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            QTimer.singleShot(0, self, self._fit)  # A layout under way would miss the new height.
        return False

    def _show(self, text: str, icon: tuple[str, str], remedy: Remedy | None) -> None:
        self._sign.setIcon(theme.icon(*icon))
        self._present(shortened(text, _LONGEST), remedy)
        self._fit()

    def _fit(self) -> None:
        needed = self._message.heightForWidth(self._scroller.width())
        self._scroller.setFixedHeight(min(max(needed, self._sign.sizeHint().height()), _TALLEST))
