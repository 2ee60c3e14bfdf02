"""A field for each of a script's parameters. It sets the value for runs, and leaves the text."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QMargins, QSize, Qt
from PySide6.QtWidgets import QWidget

from mapfold.core.javascript.notation import brief
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.widgets.fields import CodeLine, restyle
from mapfold.gui.widgets.flow import FlowArea
from mapfold.gui.widgets.layout import frame, row
from mapfold.gui.widgets.text import label, tooltip

_MOST_FIELDS, _MOST_ROWS = 24, 3
_NARROWEST = 72


class ParameterRow(FlowArea):
    """The fields, under the editor so that a new one moves no line. Multi-line values get none."""

    def __init__(self, document: ScriptDocument, editor: QWidget, parent: QWidget) -> None:
        super().__init__("parameters", _MOST_ROWS, parent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.fields: dict[str, CodeLine] = {}
        self._document, self._editor = document, editor
        self._written: dict[str, str] | None = None
        document.outlined.connect(self._show_fields)
        document.edited.connect(self._show_values)
        self._show_fields()

    def _show_fields(self) -> None:
        parameters = self._document.outline.parameters.items()
        short = [(name, each.text) for name, each in parameters if "\n" not in each.text]
        if (written := dict(short[:_MOST_FIELDS])) == self._written:
            return
        self._written, self.fields = written, {}
        parts: list[QWidget] = []
        for name, text in written.items():
            field = self.fields[name] = _Field(text)
            field.setAccessibleName(f"Parameter {name}")
            field.textEdited.connect(partial(self._set, name))
            field.editingFinished.connect(partial(self._finish, field))
            parts.append(frame("", row(label(name, "caption"), field, gap=6), QMargins()))
        self.set_parts(parts)
        for earlier, later in pairwise([self._editor, *self.fields.values()]):
            QWidget.setTabOrder(earlier, later)
        self.setVisible(bool(written))
        self._show_values()

    def _set(self, name: str, typed: str) -> None:
        script = self._document.script
        values = {**script.parameters, name: typed}
        if self._written and typed.strip() in ("", self._written[name]):
            del values[name]
        self._document.change(replace(script, parameters=values))

    def _finish(self, field: CodeLine) -> None:
        field.setModified(False)
        self._show_values()

    def _show_values(self) -> None:
        values = self._document.script.parameters
        for name, written in (self._written or {}).items():
            field = self.fields[name]
            if not (field.hasFocus() and field.isModified()):
                field.show_text(values.get(name, written))
                field.updateGeometry()
            restyle(field, "overridden", name in values)
            tip = (
                f"Type another value for {name}. It holds for runs, and the script stays as it is."
            )
            if name in values:
                used = brief(self._document.script.value_of(name))
                tip = f"Runs use {used}. Empty the field to use the script's {written}."
            field.setToolTip(tooltip(tip))
        if not any(field.isModified() for field in self.fields.values()):
            self.arrange()  # Not while a value is typed, or its field would move.


class _Field(CodeLine):
    """As wide as its value."""

    def sizeHint(self) -> QSize:
        width = max(self.fontMetrics().horizontalAdvance(self.text()) + 24, _NARROWEST)
        return QSize(width, super().sizeHint().height())
