"""The question of which files of a pack, or which collections of a dump, to import."""

from __future__ import annotations

from collections.abc import Container
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from mapfold.core.transfer.inventory import ImportItem, Inventory
from mapfold.core.wording import counted, shortened
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.item_views import TICKS
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row
from mapfold.gui.widgets.text import label


class PackDialog(Dialog):
    """`taken` has the items whose collections exist."""

    review_chosen = Signal()
    import_chosen = Signal(bool)  # Whether to replace what exists.

    def __init__(self, inventory: Inventory, taken: Container[ImportItem], parent: QWidget) -> None:
        super().__init__(parent, "Import into the workspace")
        self._items, self._taken = inventory.items, taken
        self.list = QListWidget()
        self.list.setObjectName("checklist")
        self.list.ensurePolished()  # Or its rows are measured without their style.
        self.list.setAccessibleName("What to import")
        for item in inventory.items:
            name = item.label if inventory.is_dump else item.path.name
            traits = ", ".join(["view"] * item.is_view + ["already here"] * (item in taken))
            entry = QListWidgetItem(f"{name}  ({traits})" if traits else name, self.list)
            entry.setCheckState(TICKS[True])
        views = sum(item.is_view for item in self._items)
        size = counted(len(self._items) - views, "collection" if inventory.is_dump else "file")
        size += f" and {counted(views, 'view')}" if views else ""
        heading = label(f"{inventory.path.name} holds {size}", "heading", wraps=True, shrinks=True)
        ticks = link("All", partial(self._tick, True)), link("None", partial(self._tick, False))
        self.notes = label(
            f"Note: {shortened('; '.join(inventory.notes), 400)}.", "muted", wraps=True
        )

        box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        box.rejected.connect(self.reject)
        self._buttons = {}
        for caption, answer in {
            "Review each": self.review_chosen.emit,
            "Import": partial(self.import_chosen.emit, False),
            "Add to existing": partial(self.import_chosen.emit, False),
            "Replace existing": partial(self.import_chosen.emit, True),
        }.items():
            button = box.addButton(caption, QDialogButtonBox.ButtonRole.ActionRole)
            button.clicked.connect(self.accept)
            button.clicked.connect(lambda _=False, answer=answer: answer())
            self._buttons[caption] = button
        top = row(heading, *ticks, grow=heading, gap=GAP)
        self.setLayout(
            column(top, self.list, self.notes, box, grow=self.list, gap=GAP, inset=DIALOG)
        )
        self.notes.setVisible(bool(inventory.notes))
        self.resize(520, 380)
        self.list.itemChanged.connect(self._offer_answers)
        self._offer_answers()

    @property
    def chosen(self) -> list[ImportItem]:
        ticks = (self.list.item(at).checkState() for at in range(self.list.count()))
        return [item for item, tick in zip(self._items, ticks, strict=True) if tick == TICKS[True]]

    def _tick(self, is_ticked: bool) -> None:
        for at in range(self.list.count()):
            self.list.item(at).setCheckState(TICKS[is_ticked])

    def _offer_answers(self) -> None:
        chosen = self.chosen
        clashes = any(item in self._taken for item in chosen)
        for caption, button in self._buttons.items():
            button.setEnabled(bool(chosen))
            button.setVisible(caption == "Review each" or (caption != "Import") == clashes)
        self._buttons["Review each" if clashes else "Import"].setDefault(True)
