"""Fields that show one of a step's options, and edit it in the text."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QMouseEvent

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.writing import document_code
from mapfold.core.values.types import MISSING
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.script.options import StepOptions
from mapfold.gui.widgets.fields import CodeLine, restyle, set_faulty
from mapfold.gui.widgets.text import tooltip

_PAUSE_MS = 400
_WANTED_WIDTH = 230


def document_option(typed: str) -> str | None:
    return document_code(typed) if parse_document(typed) else None


def count_option(typed: str) -> str | None:
    if typed.strip() and not (typed.strip().isascii() and typed.strip().isdecimal()):
        raise Error(ErrorCode.BadValue, "a whole number is expected")
    return typed.strip().lstrip("0") or None


class OptionLine(CodeLine):
    """An option on one line. If the script computes it, this shows the code and leads there."""

    left = Signal()  # For the editor.

    def __init__(
        self, options: StepOptions, name: str, example: str, as_code: Callable[[str], str | None]
    ) -> None:
        super().__init__(example)
        self._options, self._name, self._as_code = options, name, as_code
        self._shown = ""
        self._pause = debounced(self, _PAUSE_MS, self.commit_if_sound)
        self.setAccessibleName(name.title())
        self.textChanged.connect(lambda: self._pause.start())
        self.editingFinished.connect(self._finish)
        self.returnPressed.connect(self._go_to_code)

    def show_option(self) -> None:
        written = self._options.written(self._name)
        is_computed = bool(written and not written.is_literal)
        self.setEnabled(self._options.document.call is not None)
        self.setReadOnly(is_computed)
        restyle(self, "computed", is_computed)
        place = (
            f"Line {written.line} computes the {self._name}. Click to go there." if written else ""
        )
        text = _on_one_line(written.text, written.value) if written else ""
        self.setToolTip(tooltip(f"{text}\n{place}" if is_computed else text) if text else "")
        if text != self._shown and not (self.hasFocus() and self.isModified()):
            self._shown = text
            self.show_text(text)

    def commit(self) -> None:
        """Put what is typed into the script. It raises `Error` for text that is no such value."""
        self._pause.stop()
        if self.isReadOnly() or self.text() == self._shown:
            return
        try:
            self._options.set(self._name, self._as_code(self.text()))
        except Error as error:
            raise Error(error.code, f"The {self._name} cannot be used: {error}") from None
        self._shown = self.text()

    def commit_if_sound(self) -> None:
        with suppress(Error):  # The user is still typing.
            self.commit()

    def sizeHint(self) -> QSize:
        return QSize(_WANTED_WIDTH, super().sizeHint().height())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._go_to_code()

    def _go_to_code(self) -> None:
        if self.isReadOnly() and (written := self._options.written(self._name)):
            self.left.emit()
            self._options.editor.go_to_line(written.line)

    def _finish(self) -> None:
        try:
            self.commit()
            self.setModified(False)
        except Error as error:
            set_faulty(self, True)
            self.setToolTip(tooltip(str(error)))


def _on_one_line(code: str, value: object) -> str:
    """Joining lines would put code behind a `//`, so a literal is written afresh."""
    if "\n" not in code:
        return code
    return " ".join(code.split()) if value is MISSING else shell_text(value)
