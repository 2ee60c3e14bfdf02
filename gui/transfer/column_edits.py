"""The controls that give a previewed column a type and a name, or leave it out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QEvent, QMargins, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit

from mapfold.core.transfer.options import TYPES, ColumnType
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.fields import AUTOMATIC, Choice
from mapfold.gui.widgets.layout import row

_OMIT = "omit"


@dataclass
class ColumnEdits:
    """What the user has asked of the columns, each by its name in the file."""

    kinds: dict[str, Any] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.kinds or self.names)

    def is_omitted(self, name: str) -> bool:
        return self.kinds.get(name) == _OMIT

    @property
    def options(self) -> dict[str, Any]:
        types: dict[str, ColumnType] = {n: kind for n, kind in self.kinds.items() if kind in TYPES}
        omit = tuple(filter(self.is_omitted, self.kinds))
        return {"types": types, "omit": omit, "rename": dict(self.names)}


class ColumnControls(QFrame):
    """`found` says what type the column has by itself."""

    def __init__(self, name: str, found: str, edits: ColumnEdits) -> None:
        super().__init__()
        self.setObjectName("type")
        automatic = AUTOMATIC if name in edits.kinds else found
        self.kind = Choice({None: automatic, **TYPES, _OMIT: "Leave out"}, f"Type of {name}")
        self.kind.insertSeparator(1)
        self.kind.insertSeparator(self.kind.count() - 1)
        self.kind.choose(edits.kinds.get(name))
        self.rename = icon_button("Rename", "pencil-outline")
        self.rename.setAccessibleName(f"Rename {name}")
        self.setLayout(
            row(self.kind, self.rename, grow=self.kind, gap=0, inset=QMargins(0, 4, 0, 4))
        )


class HeadingEditor(QLineEdit):
    """A box over a column's heading. Enter or leaving it gives the name, and Esc does not."""

    named = Signal(str)

    def __init__(self, header: QHeaderView, section: int, name: str) -> None:
        super().__init__(name, header.viewport())
        self.setAccessibleName("Name")
        left = header.sectionViewportPosition(section)
        self.setGeometry(left, 0, header.sectionSize(section), header.height())
        self.selectAll()
        self.show()
        self.setFocus()
        self.editingFinished.connect(self._finish)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.blockSignals(True)
            self._close()
        else:
            super().keyPressEvent(event)
        event.accept()  # The dialog would take Enter for Import, and Esc for Cancel.

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and not self.isModified():
            self.deleteLater()
        return super().event(event)

    def _finish(self) -> None:
        self.editingFinished.disconnect()
        self._close()
        self.named.emit(self.text().strip())

    def _close(self) -> None:
        self.hide()
        self.deleteLater()
