"""An editor for one value of any BSON type, typed plainly: no quotes, and no constructors."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QDate, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCalendarWidget, QCompleter, QLineEdit, QWidget, QWidgetAction

from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.editing.value_kinds import KINDS, UNREADABLE, kind_of
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import MAX_DOCUMENT_BYTES
from mapfold.gui import theme
from mapfold.gui.widgets.fields import Choice, set_faulty
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.popup import context_menu


class ValueEditor(QWidget):
    """A line and a type. With `many` set, its value is a list, typed with commas."""

    edited = Signal()
    submitted = Signal()

    def __init__(self, value: Any = "", name: str = "Value") -> None:
        super().__init__()
        self.many = False
        self._like: Any = None
        self._frequent: list[Any] = []
        self.line = QLineEdit(maxLength=MAX_DOCUMENT_BYTES)
        self.line.setAccessibleName(name)
        self.kind = Choice(
            {kind: details.caption for kind, details in KINDS.items()}, f"{name} type"
        )
        self._suggestions = QStringListModel(self)
        self.completer = QCompleter(self._suggestions, self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.line.setCompleter(self.completer)
        self._pick = self.line.addAction(
            theme.icon("chevron-down"), QLineEdit.ActionPosition.TrailingPosition
        )
        self._pick.setText("Choose a value")
        self.setLayout(row(self.line, self.kind, grow=self.line, gap=4))
        self.setFocusProxy(self.line)
        self.set_value(value)

        self._pick.triggered.connect(self._offer)
        self.kind.changed.connect(self._adapt)
        for signal in (self.kind.changed, self.line.textChanged):
            signal.connect(self.edited)
        self.line.textChanged.connect(lambda: set_faulty(self.line, False))
        self.line.returnPressed.connect(self.submitted)

    @property
    def is_blank(self) -> bool:
        return not self.line.text() and self.kind.chosen != "null"

    def value(self) -> Any:
        """What is typed. If that cannot be read, it stays, marked, and the error says why."""
        kind, text = KINDS[self.kind.chosen], self.line.text()
        try:
            if not self.many:
                return kind.read(text, self._like)
            if self.kind.chosen == "other":
                return parse_literal(f"[{text}]")
            items = next(csv.reader([text], skipinitialspace=True), [])
            return [kind.read(item, self._like) for item in items]
        except (*UNREADABLE, csv.Error) as error:
            set_faulty(self.line, True)
            if isinstance(error, AmbiguityError):
                raise
            raise Error(ErrorCode.BadValue, f"“{text[:60]}” is not {kind.example}") from None

    def set_value(self, value: Any) -> None:
        values = value if self.many else [value]
        kinds = {kind_of(item) for item in values}
        kind = kinds.pop() if len(kinds) == 1 else "other"
        texts = [KINDS[kind].write(item) for item in values]
        if self.many and (kind == "null" or any(not t or t != t.strip() for t in texts)):
            kind, texts = "other", [shell_text(item) for item in values]
        self._like = values[0] if len({type(item) for item in values}) == 1 else None
        self.kind.choose(kind)
        self.line.setText(_listed(texts) if self.many and kind != "other" else ", ".join(texts))
        self.line.setCursorPosition(0)
        self._adapt()

    def suit(self, operand: str) -> None:
        """Take what an operator needs: "none", "values", "text" or else any one value."""
        self.setVisible(operand != "none")
        self.many = operand == "values"
        self.kind.setEnabled(operand != "text")

    def expect(self, like: Any) -> None:
        """Read whatever is typed as the same type as `like`."""
        self._like = like
        self.kind.choose("string" if type(like) is str else kind_of(like))

    def suggest(self, frequent: Iterable[Any]) -> None:
        self._frequent = list(frequent)
        self._adapt()

    def _adapt(self) -> None:
        name = self.kind.chosen
        values = [True, False] if name == "bool" else self._frequent
        texts = [KINDS[name].write(value) for value in values if kind_of(value) == name]
        self._suggestions.setStringList([_listed([t]) for t in texts] if self.many else texts)
        self._pick.setIcon(theme.icon("calendar-outline" if name == "date" else "chevron-down"))
        self._pick.setVisible(name == "date" or any(texts))
        self.line.setEnabled(name != "null")
        self.line.setPlaceholderText("values, between commas" if self.many else KINDS[name].example)
        set_faulty(self.line, False)

    def _offer(self) -> None:
        self.line.setFocus()
        if self.kind.chosen == "date":
            self._offer_calendar()
        else:
            self.completer.setCompletionPrefix("")
            self.completer.complete()

    def _offer_calendar(self) -> None:
        menu, calendar = context_menu(self), QCalendarWidget()
        calendar.setAccessibleName("Calendar")
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        known = (self.line.text(), *self._suggestions.stringList())
        days = (QDate.fromString(text[:10], Qt.DateFormat.ISODate) for text in known)
        calendar.setSelectedDate(next((day for day in days if day.isValid()), QDate.currentDate()))

        def picked(day: QDate) -> None:
            self.line.setText(day.toString(Qt.DateFormat.ISODate))
            menu.close()

        calendar.clicked.connect(picked)
        calendar.activated.connect(picked)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(calendar)
        menu.addAction(holder)
        menu.popup(self.line.mapToGlobal(self.line.rect().bottomLeft()))


def _listed(texts: list[str]) -> str:
    def quoted(text: str) -> str:
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="").writerow([text])
        return buffer.getvalue()

    return ", ".join(map(quoted, texts))
