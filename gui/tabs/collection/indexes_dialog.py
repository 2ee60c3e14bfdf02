"""The form for a new index."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QLayout,
    QPushButton,
    QWidget,
)

from mapfold.core.insight.schema.description import Schema, describe
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.dialogs import dialog_buttons
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row
from mapfold.gui.widgets.text import label


class _Key(QWidget):
    def __init__(self, paths: list[str]) -> None:
        super().__init__()
        self.field = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.field.setAccessibleName("Field")
        self.field.setCompleter(None)  # type: ignore[arg-type]  # It would turn “name” into “names”.
        self.field.setFixedWidth(260)
        self.direction = Choice({1: "Ascending", -1: "Descending"})
        self.direction.setAccessibleName("Direction")
        self.remove = icon_button("Remove this field", "close")
        self.setLayout(row(self.field, self.direction, self.remove))
        self.offer(paths)

    def offer(self, paths: list[str]) -> None:
        typed = self.field.currentText()
        self.field.addItems(paths)
        self.field.setCurrentIndex(-1)
        self.field.setEditText(typed)
        if line := self.field.lineEdit():
            line.setPlaceholderText("Choose a field")


class IndexDialog(QDialog):
    specified = TypedSignal[Document]()

    def __init__(self, state: WindowState, namespace: Namespace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("New index")
        self.keys: list[_Key] = []
        self._paths: list[str] = []
        self._rows = column(gap=GAP)
        self._more = QPushButton("Add a field", flat=True, autoDefault=False)
        self.unique = QCheckBox("Unique: refuse two documents with the same value")
        self.sparse = QCheckBox("Sparse: leave out documents without these fields")
        self.error_label = label(role="error")
        buttons, self._accept = dialog_buttons(self, "Create index")
        fields = (label("Fields, in order", "caption"), self._rows, row(self._more, None))
        layout = column(
            *fields, self.unique, self.sparse, self.error_label, buttons, gap=GAP, inset=DIALOG
        )
        if namespace.connection:
            layout.insertWidget(0, label(no_undo_warning(namespace.connection), "finality"))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

        self._more.clicked.connect(self._add_key)
        self.accepted.connect(self._specify)
        self.finished.connect(self.deleteLater)
        self._add_key()
        database = state.servers.database_of(namespace).use(namespace.database)
        work = partial(describe, database, namespace.collection)
        state.tasks.start(work, self._offer_fields, owner=self)

    def _offer_fields(self, schema: Schema) -> None:
        self._paths = [field.path for field in schema.fields]
        for key in self.keys:
            key.offer(self._paths)

    def _add_key(self) -> None:
        key = _Key(self._paths)
        self.keys.append(key)
        self._rows.addWidget(key)
        key.field.currentTextChanged.connect(self._validate)
        key.remove.clicked.connect(partial(self._remove_key, key))
        chain = [part for each in self.keys for part in (each.field, each.direction, each.remove)]
        for first, second in pairwise([*chain, self._more, self.unique, self.sparse]):
            self.setTabOrder(first, second)
        key.field.setFocus()
        self._validate()

    def _remove_key(self, key: _Key) -> None:
        self.keys.remove(key)
        key.hide()
        key.deleteLater()
        self._validate()

    def _validate(self) -> None:
        paths = [key.field.currentText() for key in self.keys]
        named = [path for path in paths if path]
        is_repeated = len(set(named)) < len(named)
        self.error_label.setText("Each field can be used once." if is_repeated else "")
        self._accept.setEnabled(named == paths and not is_repeated)
        for key in self.keys:
            key.remove.setEnabled(len(self.keys) > 1)

    def _specify(self) -> None:
        key = {each.field.currentText(): each.direction.chosen for each in self.keys}
        flags = {"unique": self.unique, "sparse": self.sparse}
        index = {"key": key, "name": "_".join(f"{path}_{way}" for path, way in key.items())}
        self.specified.emit(index | {flag: True for flag, box in flags.items() if box.isChecked()})
