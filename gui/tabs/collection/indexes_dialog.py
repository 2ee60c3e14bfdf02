"""The form for a new index. A workspace is offered only the kinds that it has."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QSpinBox, QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.indexes.form import LONGEST_EXPIRY, WILDCARD, IndexForm
from mapfold.core.insight.indexes.wording import TIME_UNITS
from mapfold.core.namespace import Namespace
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.query.fields import FieldBox, SampledFields
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.dialogs import Dialog, dialog_buttons
from mapfold.gui.widgets.fields import Choice, CodeLine, captioned
from mapfold.gui.widgets.layout import DIALOG, GAP, column, panel, row
from mapfold.gui.widgets.rows import FormRow, RowList, order_tabs
from mapfold.gui.widgets.text import label

_DIRECTIONS: dict[int | str, str] = {1: "Ascending", -1: "Descending"}
_SERVER_KINDS = _DIRECTIONS | {
    "text": "Text",
    "2dsphere": "Geospatial (2dsphere)",
    "2d": "Flat plane (2d)",
    "hashed": "Hashed",
    WILDCARD: "Wildcard",
}
_STRENGTHS = {3: "Exact letters", 2: "Ignore case", 1: "Ignore case and accents"}


class _Key(FormRow[None]):
    def __init__(self, paths: list[str], kinds: dict[int | str, str]) -> None:
        super().__init__("this field")
        self.field = FieldBox(paths, "Field")
        self.field.setCompleter(None)  # type: ignore[arg-type]  # It would turn “name” into “names”.
        self.field.setFixedWidth(260)
        self.direction = Choice(kinds, "Kind")
        self.setLayout(row(self.field, self.direction, self.remove, grow=self.direction))
        self.field.currentTextChanged.connect(self.edited)
        self.direction.changed.connect(self.edited)
        self.direction.changed.connect(self._prompt)

    def _prompt(self) -> None:
        is_wildcard = self.direction.chosen == WILDCARD
        self.field.line.setPlaceholderText("All fields" if is_wildcard else "Choose a field")


class IndexDialog(Dialog):
    specified = TypedSignal[IndexForm]()

    def __init__(
        self, state: WindowState, namespace: Namespace, form: IndexForm, parent: QWidget
    ) -> None:
        super().__init__(parent, "New index")
        self._kinds = _SERVER_KINDS if namespace.connection else _DIRECTIONS
        self._fields = SampledFields(state, self)
        self._rows = RowList[_Key](GAP)
        self.keys = self._rows.rows
        self.unique = QCheckBox("Unique: refuse two documents with the same value")
        self.sparse = QCheckBox("Sparse: leave out documents without these fields")
        self.partial = CodeLine('status: "open"')
        self.name = QLineEdit(form.name, placeholderText="From the fields")
        self.error_label = label(role="error", wraps=True)
        server_options = self._server_options()
        buttons, self._accept = dialog_buttons(self, "Create index")
        self._heading = label("Fields, in order", "caption")
        parts = (
            *(self._heading, self._rows, row(link("Add a field", self._add_key), None)),
            *(self.unique, self.sparse, captioned("Only documents that match", self.partial)),
            *(server_options, captioned("Name", self.name), self.error_label, buttons),
        )
        layout = column(*parts, gap=GAP, inset=DIALOG)
        if namespace.connection:
            layout.insertWidget(0, label(no_undo_warning(namespace.connection), "finality"))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        server_options.setVisible(bool(namespace.connection))
        self._fill(form)

        self._rows.edited.connect(self._validate)
        for box in (self.unique, self.sparse, self.expires):
            box.toggled.connect(self._validate)
        for line in (self.partial, self.language, self.options):
            line.textChanged.connect(self._validate)
        self.expiry.valueChanged.connect(self._validate)
        self.unit.changed.connect(self._validate)
        self._fields.loaded.connect(self._offer_fields)
        self.accepted.connect(lambda: self.specified.emit(self._form()))
        self._validate()
        self._fields.load(namespace)

    def _server_options(self) -> QWidget:
        self.expires = QCheckBox("TTL: delete documents once this date is older than")
        self.expiry = QSpinBox(minimum=0, maximum=LONGEST_EXPIRY, value=30)
        self.expiry.setAccessibleName("Time to live")
        self.expiry.setFixedWidth(80)
        self.unit = Choice({size: f"{name}s" for size, name in TIME_UNITS.items()}, "Unit")
        self._deletion = label("Documents that are already older will be deleted.", "finality")
        self.hidden = QCheckBox("Hidden: keep it up to date, but let no query use it")
        self.language = QLineEdit(placeholderText="A locale, such as en or fr_CA")
        self.strength = Choice(_STRENGTHS)
        self.options = CodeLine("weights: {title: 5}")
        collation = row(captioned("Collation", self.language), captioned("Compare", self.strength))
        parts = (row(self.expires, self.expiry, self.unit), self._deletion, self.hidden, collation)
        return panel(column(*parts, captioned("Other options", self.options), gap=GAP))

    def _fill(self, form: IndexForm) -> None:
        for path, kind in form.keys:
            self._add_key()
            self.keys[-1].field.setEditText(path)
            self.keys[-1].direction.choose(kind)
        self.unique.setChecked(form.is_unique)
        self.sparse.setChecked(form.is_sparse)
        self.hidden.setChecked(form.is_hidden)
        self.partial.setText(form.partial)
        self.language.setText(form.locale)
        self.strength.choose(form.strength)
        self.options.setText(form.options)
        if (seconds := form.expiry_seconds) is not None:
            self.expires.setChecked(True)
            self.unit.choose(next(unit for unit in TIME_UNITS if seconds % unit == 0))
            self.expiry.setValue(seconds // self.unit.chosen)

    def _form(self) -> IndexForm:
        seconds = self.expiry.value() * self.unit.chosen
        return IndexForm(
            keys=tuple((key.field.currentText(), key.direction.chosen) for key in self.keys),
            name=self.name.text().strip(),
            is_unique=self.unique.isChecked(),
            is_sparse=self.sparse.isChecked(),
            is_hidden=self.hidden.isChecked(),
            partial=self.partial.text(),
            expiry_seconds=seconds if self.expires.isChecked() else None,
            locale=self.language.text().strip(),
            strength=self.strength.chosen,
            options=self.options.text(),
        )

    def _offer_fields(self) -> None:
        for key in self.keys:
            key.field.offer(list(self._fields.known), key.field.currentText())

    def _add_key(self) -> None:
        key = self._rows.add(_Key(list(self._fields.known), self._kinds))
        order_tabs(self, self.keys[0].field)
        key.field.setFocus()
        self._validate()

    def _validate(self) -> None:
        form, fault = self._form(), ""
        try:
            if form.is_complete:
                form.specification()
        except Error as error:
            fault = str(error)
        self.error_label.setText(fault)
        self._accept.setEnabled(form.is_complete and not fault)
        self.strength.setEnabled(bool(form.locale))
        self._deletion.setVisible(self.expires.isChecked())
        for part in (self.expiry, self.unit):
            part.setEnabled(self.expires.isChecked())
        for key in self.keys:
            key.remove.setEnabled(len(self.keys) > 1)
