"""A short message of success, which goes away by itself."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt, QTimer

from mapfold.gui import theme
from mapfold.gui.widgets.banner import MessageCard, Remedy
from mapfold.gui.widgets.buttons import picture
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import ElidedLabel, tooltip

_PLAIN_MS, _WITH_BUTTON_MS = 5_000, 12_000


class Toast(MessageCard):
    """One line, with at most one button. It stays while the pointer or the focus is on it."""

    def __init__(self) -> None:
        super().__init__(ElidedLabel("toast"))
        self.button.setFlat(True)
        self.button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        sign = picture()
        sign.setIcon(theme.icon("check-circle", "toast_success"))
        message = row(sign, self._message, gap=4, inset=QMargins(8, 0, 8, 0))
        self.setLayout(row(message, self.button, gap=0, inset=QMargins(0, 0, 6, 0)))
        self.setFixedHeight(36)
        self.timer = QTimer(self)
        self.timer.timeout.connect(self._expire)

    def say(self, text: str, remedy: Remedy | None = None) -> None:
        self.setToolTip(tooltip(text))
        self.setAccessibleName(text)
        self._present(text, remedy)
        self.timer.start(_WITH_BUTTON_MS if remedy else _PLAIN_MS)

    def _expire(self) -> None:
        if not (self.underMouse() or self.button.hasFocus()):
            self.timer.stop()
            self.hide()
