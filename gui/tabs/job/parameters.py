"""A field for each of a script's parameters. It sets the value for runs, and leaves the text."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.script.editing import parameter_value
from mapfold.gui.tabs.job.document import JobDocument
from mapfold.gui.widgets.fields import CodeLine, restyle
from mapfold.gui.widgets.layout import frame, row
from mapfold.gui.widgets.text import label, tooltip

_HEIGHT = 34
_MOST_FIELDS = 24
_WIDTHS = 56, 300


class ParameterRow(QScrollArea):
    """It lies under the editor, so that a new parameter moves no line. Tables get no field."""

    def __init__(self, document: JobDocument) -> None:
        super().__init__(widgetResizable=True)
        self.setFixedHeight(_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.fields: dict[str, CodeLine] = {}
        self._document = document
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
            width = field.fontMetrics().horizontalAdvance(text) + 20
            field.setMinimumWidth(min(max(width, _WIDTHS[0]), _WIDTHS[1]) * 2 // 3)
            field.setMaximumWidth(min(max(width, _WIDTHS[0]), _WIDTHS[1]))
            field.textEdited.connect(partial(self._set, name))
            field.editingFinished.connect(field.clearFocus)
            field.editingFinished.connect(self._show_values)
            parts += [label(name, "caption"), field]
        self.setWidget(frame("parameters", row(*parts, None, gap=6), QMargins(12, 2, 8, 2)))
        self.setVisible(bool(written))
        self._show_values()

    def _set(self, name: str, typed: str) -> None:
        script = self._document.script
        values = {**script.parameters, name: typed}
        if self._written and typed.strip() in ("", self._written[name]):
            del values[name]
        self._document.change(replace(script, parameters=values))

    def _show_values(self) -> None:
        values = self._document.script.parameters
        for name, written in (self._written or {}).items():
            field = self.fields[name]
            if not field.hasFocus():
                field.show_text(values.get(name, written))
            restyle(field, "overridden", name in values)
            tip = (
                f"Type another value for {name}. It holds for runs, and the script stays as it is."
            )
            if name in values:
                used = brief(parameter_value(values[name]))
                tip = f"Runs use {used}. Empty the field to use the script's {written}."
            field.setToolTip(tooltip(tip))
