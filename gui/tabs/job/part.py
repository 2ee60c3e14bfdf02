"""One of a job's editors, under a header that tells what it is for, or what is wrong with it."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.syntax import SyntaxFault
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label, tooltip

_SPARE_LINES = 1  # Which also covers the margins.
_MOST_LINES = 20  # Or a long function would crowd out the others.


class Part(QWidget):
    reshaped = Signal()  # It needs another height.

    def __init__(
        self, parent: QWidget, name: str, purpose: str, example: str, *, folds: bool = True
    ) -> None:
        super().__init__(parent)
        self.editor = CodeEditor(name, example, self)
        self.editor.setMinimumHeight(28)
        self.toggle = tool_button(name)
        self.toggle.setEnabled(folds)
        self._purpose = purpose
        self._hint = label(purpose, "caption", shrinks=True)
        self.error_label = label(role="error", shrinks=True)
        self.error_label.hide()
        header = row(self.toggle, self._hint, self.error_label, None)
        self._header = frame("part", header, QMargins(8, 2, 8, 2))
        self.setLayout(column(self._header, self.editor))
        self.toggle.clicked.connect(self._toggle)
        self.editor.blockCountChanged.connect(self.reshaped)
        self.unfold(not folds)
        if not folds:
            self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)

    @property
    def needed_height(self) -> int:
        lines = 0 if self.editor.isHidden() else self.editor.blockCount() + _SPARE_LINES
        spacing = self.editor.fontMetrics().lineSpacing()
        return self._header.sizeHint().height() + min(lines, _MOST_LINES) * spacing

    def show_fault(self, fault: SyntaxFault | None) -> None:
        text = f"line {fault.line}: {fault.reason}" if fault else ""
        self.error_label.setText(text)
        self.error_label.setToolTip(tooltip(text))
        self.error_label.setVisible(bool(fault))
        self._hint.setVisible(not fault)
        self.editor.underline(fault.line if fault else None)

    def unfold(self, shown: bool = True) -> None:
        self.editor.setVisible(shown)
        self.toggle.setIcon(theme.icon("chevron-down" if shown else "chevron-right"))
        hidden_code = self.editor.code.strip() and not shown
        self._hint.setText(self._purpose if shown else "in use" if hidden_code else "")
        self.toggle.setToolTip("" if shown else tooltip(self._purpose))
        self.setSizePolicy(
            QSizePolicy.Policy.Ignored,
            QSizePolicy.Policy.Expanding if shown else QSizePolicy.Policy.Fixed,
        )
        self.reshaped.emit()

    def _toggle(self) -> None:
        self.unfold(self.editor.isHidden())
        self.editor.setFocus()
