"""The form for a new index."""

from __future__ import annotations

from itertools import pairwise

from PySide6.QtWidgets import (
    QCheckBox,
    QLayout,
    QWidget,
)

from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.query.fields import FieldBox, SampledFields
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.dialogs import Dialog, dialog_buttons
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row
from mapfold.gui.widgets.rows import FormRow, RowList
from mapfold.gui.widgets.text import label


class _Key(FormRow[None]):
    def __init__(self, paths: list[str]) -> None:
        super().__init__("this field")
        self.field = FieldBox(paths, "Field")
        self.field.setCompleter(None)  # type: ignore[arg-type]  # It would turn “name” into “names”.
        self.field.setFixedWidth(260)
        self.direction = Choice({1: "Ascending", -1: "Descending"}, "Direction")
        self.setLayout(row(self.field, self.direction, self.remove))
        self.field.currentTextChanged.connect(self.edited)


class IndexDialog(Dialog):
    specified = TypedSignal[Document]()

    def __init__(self, state: WindowState, namespace: Namespace, parent: QWidget) -> None:
        super().__init__(parent, "New index")
        self._fields = SampledFields(state, self)
        self._rows = RowList[_Key](GAP)
        self.keys = self._rows.rows
        self._more = link("Add a field", self._add_key)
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

        self._rows.edited.connect(self._validate)
        self._fields.loaded.connect(self._offer_fields)
        self.accepted.connect(self._specify)
        self._add_key()
        self._fields.load(namespace)

    def _offer_fields(self) -> None:
        for key in self.keys:
            key.field.offer(list(self._fields.known), key.field.currentText())

    def _add_key(self) -> None:
        key = self._rows.add(_Key(list(self._fields.known)))
        chain = [part for each in self.keys for part in (each.field, each.direction, each.remove)]
        for first, second in pairwise([*chain, self._more, self.unique, self.sparse]):
            self.setTabOrder(first, second)
        key.field.setFocus()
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
