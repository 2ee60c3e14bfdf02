"""A field for each of a script's parameters. It sets the value for runs, and leaves the text."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.script.editing import parameter_value
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.widgets.fields import CodeLine, restyle
from mapfold.gui.widgets.layout import frame, row
from mapfold.gui.widgets.text import label, tooltip

_HEIGHT = 34
_MOST_FIELDS = 24
_NARROWEST, _NARROWEST_IF_CUT, _WIDEST = 72, 120, 640


class ParameterRow(QScrollArea):
    """It lies under the editor, so that a new parameter moves no line. Tables get no field."""

    def __init__(self, document: ScriptDocument, editor: QWidget, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setFixedHeight(_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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
            field = self.fields[name] = CodeLine(text)
            field.setAccessibleName(f"Parameter {name}")
            width = max(field.fontMetrics().horizontalAdvance(text) + 24, _NARROWEST)
            field.setMinimumWidth(min(width, _NARROWEST_IF_CUT))
            field.setMaximumWidth(min(width, _WIDEST))
            field.textEdited.connect(partial(self._set, name))
            field.editingFinished.connect(partial(self._finish, field))
            parts += [label(name, "caption"), field]
        line = row(*parts, gap=6)
        line.addStretch(0)
        for field in self.fields.values():  # Each gets all that it can use before any is spare.
            line.setStretchFactor(field, field.maximumWidth())
        self.setWidget(frame("parameters", line, QMargins(12, 2, 8, 2)))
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
            restyle(field, "overridden", name in values)
            tip = (
                f"Type another value for {name}. It holds for runs, and the script stays as it is."
            )
            if name in values:
                used = brief(parameter_value(values[name]))
                tip = f"Runs use {used}. Empty the field to use the script's {written}."
            field.setToolTip(tooltip(tip))
