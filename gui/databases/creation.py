"""The dialog that creates a database."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.dialogs import Dialog, dialog_buttons
from mapfold.gui.widgets.fields import captioned
from mapfold.gui.widgets.layout import DIALOG, GAP, column
from mapfold.gui.widgets.text import label


class NewDatabaseDialog(Dialog):
    """A database exists only while it holds a collection, so this asks for the first one too."""

    created = TypedSignal[Namespace]()

    def __init__(self, state: WindowState, root: Namespace, parent: QWidget) -> None:
        super().__init__(parent, f"New database – {root.connection or 'Workspace'}")
        self._state, self._connection = state, root.connection
        self.name, self.collection = QLineEdit(), QLineEdit("untitled")
        self.problem = label(role="error", wraps=True)
        buttons, self._create_button = dialog_buttons(self, "Create", self._create)
        fields = captioned("Name", self.name), captioned("First collection", self.collection)
        layout = column(*fields, self.problem, None, buttons, gap=GAP, inset=DIALOG)
        if warning := no_undo_warning(root.connection):
            layout.insertWidget(2, label(warning, "finality"))
        self.setLayout(layout)
        self.setMinimumWidth(420)
        for field in (self.name, self.collection):
            field.textChanged.connect(self._validate)
        self._validate()

    @property
    def _first(self) -> Namespace:
        return Namespace(self.name.text().strip(), self.collection.text().strip(), self._connection)

    def _validate(self) -> None:
        first = self._first
        is_filled = bool(first.database and first.collection)
        self.problem.setText(self._problem(first) if is_filled else "")
        self._create_button.setEnabled(is_filled and not self.problem.text())

    def _problem(self, first: Namespace) -> str:
        # MongoDB refuses two databases whose names differ only in case.
        for each in self._state.contents.collections:
            is_namesake = each.database.lower() == first.database.lower()
            if is_namesake and each.connection == first.connection:
                return f"There is already a database {each.database}."
        try:
            Namespace.checked(first.database, first.collection)
        except Error as error:
            return f"{error}."
        return ""

    def _create(self) -> None:
        def work(database: Database, watch: Watch) -> None:
            database.use(first.database).command({"create": first.collection}, watch)

        def done(_: None) -> None:
            self.created.emit(first)
            self.accept()

        def failed(error: Error) -> None:
            self._validate()
            self.problem.setText(str(error))

        first = self._first
        self._create_button.setEnabled(False)
        self._state.changes.run(
            "create database", work, done, failed, owner=self, connection=self._connection
        )
