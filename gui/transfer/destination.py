"""The controls that say where imported documents go."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.gui.catalog import Catalog, unused_name
from mapfold.gui.transfer.advice import CAPTIONS
from mapfold.gui.widgets.fields import Choice, captioned
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import counted, label


class Destination(QWidget):
    """It starts on a new collection, so that the default touches nothing that exists."""

    changed = Signal()

    def __init__(self, name: str, catalog: Catalog) -> None:
        super().__init__()
        self._catalog = catalog
        self.name = QLineEdit(name)
        self.clash = Choice({"keep": "Keep both", "add": "Add to it", "replace": "Replace it"})
        self.on_duplicate = Choice(
            {"fail": "Import nothing", "skip": "Skip the new one", "replace": "Replace the old one"}
        )
        self.outcome = label(role="muted")
        self._clash_box = captioned("If the collection exists", self.clash)
        duplicates = captioned(CAPTIONS["on_duplicate"], self.on_duplicate)
        boxes = captioned("Collection", self.name), self._clash_box, duplicates
        self.setLayout(column(*boxes, gap=GAP))
        self.name.textChanged.connect(self._describe)
        self.clash.changed.connect(self._describe)
        catalog.changed.connect(self._describe)
        self._describe()

    @property
    def collection(self) -> str:
        name = self.name.text().strip()
        return unused_name(name, self._catalog.sizes, "_") if self.clash.chosen == "keep" else name

    @property
    def drops(self) -> bool:
        return self.clash.chosen == "replace" and self.collection in self._catalog.sizes

    def _describe(self) -> None:
        sizes, name = self._catalog.sizes, self.collection
        self._clash_box.setVisible(self.name.text().strip() in sizes)
        held = counted(sizes.get(name, 0), "document")
        if not name:
            self.outcome.setText("Name the collection.")
        elif name not in sizes:
            self.outcome.setText(f"Creates “{name}”.")
        elif self.drops:
            self.outcome.setText(f"Replaces “{name}” and its {held}.")
        else:
            self.outcome.setText(f"Adds to “{name}”, which has {held}.")
        self.changed.emit()
