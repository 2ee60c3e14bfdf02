"""The controls that say where imported documents go."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.transfer.declaration import declared
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.wording import counted, unused_name
from mapfold.gui.connections.marks import connection_icon, no_undo_warning
from mapfold.gui.state.contents import Contents
from mapfold.gui.state.server import ConnectionStatus
from mapfold.gui.state.servers import Servers
from mapfold.gui.transfer.advice import CAPTIONS
from mapfold.gui.transfer.option_form import control_for
from mapfold.gui.widgets.fields import Choice, captioned, restyle
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import label

CLASHES = {"keep": "Keep both", "add": "Add to it", "replace": "Replace it"}


class ImportTargetForm(QWidget):
    """An import's target. It starts on a new collection, which touches nothing that exists."""

    changed = Signal()

    def __init__(
        self, name: str, contents: Contents, servers: Servers, database: str | None = None
    ) -> None:
        """`database` is the workspace's, if it is not the usual one."""
        super().__init__()
        self._own_database = database or DEFAULT_DATABASE
        self._contents, self._servers = contents, servers
        self.server = Choice({"": "Workspace"})
        for each, connection in servers.connections.items():
            self.server.addItem(connection_icon("database", connection), each, each)
        self.database = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.database.setCompleter(None)  # type: ignore[arg-type]  # It would turn “shop” into “shops”.
        self._databases: list[str] = []
        self._database_box = captioned("Database", self.database)
        self.name = QLineEdit(name)
        self.clash = Choice(CLASHES)
        self.on_duplicate = control_for(declared(ImportOptions)["on_duplicate"])
        self.outcome = label(role="muted", shrinks=True)
        self._clash_box = captioned("If the collection exists", self.clash)
        duplicates = captioned(CAPTIONS["on_duplicate"], self.on_duplicate)
        into = captioned("Into", self.server)
        boxes = captioned("Collection", self.name), self._clash_box, duplicates
        self.setLayout(column(into, self._database_box, *boxes, gap=GAP))
        into.setVisible(bool(servers.connections))

        self.server.changed.connect(self._follow_server)
        self.database.currentTextChanged.connect(self._describe)
        self.name.textChanged.connect(self._describe)
        self.clash.changed.connect(self._describe)
        contents.changed.connect(self._describe)
        self._describe()

    @property
    def home(self) -> Namespace:
        """The database that is chosen."""
        name = self.server.chosen
        return Namespace(
            self.database.currentText().strip() if name else self._own_database, "", name
        )

    @property
    def collection(self) -> str:
        name = self.name.text().strip()
        return unused_name(name, self._sizes, "_") if self.clash.chosen == "keep" else name

    @property
    def obstacle(self) -> str:
        """Why nothing can be imported there, if so."""
        if name := self.home.connection:
            server = self._servers.named(name)
            if not server.is_writable:
                return f"{name} is read-only. Right-click it in the list to allow writing."
            if server.status is not ConnectionStatus.OPEN:  # No clash of names would be seen yet.
                return str(server.error or "Connecting…")
            if not self.home.database:
                return "Name the database."
        return "" if self.collection else "Name the collection."

    @property
    def drops(self) -> bool:
        return self.clash.chosen == "replace" and self.collection in self._sizes

    @property
    def _sizes(self) -> dict[str, int]:
        return self._contents.sizes_beside(self.home)

    def _follow_server(self) -> None:
        if name := self.server.chosen:
            self._servers.named(name).open_if_closed()
        self._describe()

    def _list_databases(self) -> None:
        server = self.server.chosen
        self._database_box.setVisible(bool(server))
        found = (name.database for name in self._contents.collections if name.connection == server)
        if server and (databases := list(dict.fromkeys(found))) != self._databases:
            typed, self._databases = self.database.currentText(), databases
            with QSignalBlocker(self.database):
                self.database.clear()
                self.database.addItems(databases)
                self.database.setEditText(typed or self.database.currentText())

    def _describe(self) -> None:
        self._list_databases()
        sizes, name = self._sizes, self.collection
        self._clash_box.setVisible(self.name.text().strip() in sizes)
        held = counted(sizes.get(name, 0), "document")
        if name not in sizes:
            effect = f"Creates “{name}”."
        elif self.drops:
            effect = f"Replaces “{name}” and its {held}."
        else:
            effect = f"Adds to “{name}”, which has {held}."
        self.outcome.setText(
            self.obstacle or f"{effect} {no_undo_warning(self.home.connection)}".strip()
        )
        restyle(self.outcome, "role", "warning" if self.home.connection else "muted")
        self.changed.emit()
