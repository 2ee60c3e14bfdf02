"""The panel that adds a field to an object, or an element to an array."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.core.browsing.cells import cell_text
from mapfold.core.browsing.places import Path, is_nested
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.paths import at
from mapfold.core.values.types import Document
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import primary_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.popup import Popup
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.values import ValueEditor


class AdditionPopup(Popup):
    """`path` leads to the object or array. A new element gets that `position`."""

    added = TypedSignal[Document, Path, Any]()  # As an edit: the value that a path is to have.

    def __init__(self, parent: QWidget, document: Document, path: Path, position: int) -> None:
        super().__init__(parent, 360)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document, self._path, self._position = document, path, position
        self._holder: Any = at(document, path)
        is_array = type(self._holder) is list
        self.name = QLineEdit(placeholderText="name")
        self.name.setAccessibleName("Name")
        self.value = ValueEditor()
        self.error_label = label(role="error", wraps=True)
        self.error_label.hide()
        add = primary_button("Add")
        where = cell_text(".".join(path)) if path else "the document"
        title = label(f"New {'element' if is_array else 'field'} in {where}", "strong", wraps=True)
        self.set_parts(title, self.name, self.value, self.error_label, row(None, add))
        self.name.setVisible(not is_array)
        self.setFocusProxy(self.value if is_array else self.name)
        if is_array and self._holder and (like := self._holder[position - 1]) is not None:
            self.value.expect(like)
            if is_nested(like):  # A neighbour is a quicker start than a blank line.
                self.value.set_value(like)
        self.name.returnPressed.connect(self.value.setFocus)
        self.value.submitted.connect(self._submit)
        add.clicked.connect(self._submit)

    def _submit(self) -> None:
        try:
            path, value = self._edit()
        except Error as error:
            self.error_label.setText(str(error))
            self.error_label.show()
        else:
            self.close()
            self.added.emit(self._document, path, value)

    def _edit(self) -> tuple[Path, Any]:
        holder, name, value = self._holder, self.name.text(), self.value.value()
        if type(holder) is list:
            return self._path, [*holder[: self._position], value, *holder[self._position :]]
        if not name or name in holder:
            raise Error(ErrorCode.BadValue, "That name is taken." if name else "Give it a name.")
        return (*self._path, name), value
