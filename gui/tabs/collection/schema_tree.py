"""A schema's fields as a tree that folds, and can be searched."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QTreeWidgetItem

from mapfold.core.insight.schema.description import Field
from mapfold.core.insight.schema.wording import distinct_text, percent, range_text, types_text
from mapfold.gui.tabs.collection.report import ReportTable
from mapfold.gui.widgets.text import tooltip


class FieldTree(ReportTable):
    """It keeps what is folded, sought and chosen when it is filled again."""

    def __init__(self) -> None:
        super().__init__("Fields", "Field", "Types", "Present", "Distinct", "Range")
        self.set_figures(2, 3)
        self.set_width(1, 185)
        self.set_width(4, 195)
        self.setRootIsDecorated(True)
        self.setIndentation(16)
        self._lines: dict[str, tuple[Field, QTreeWidgetItem]] = {}
        self._folded: set[str] = set()
        self._sought = ""
        self.itemExpanded.connect(self._note_folding)
        self.itemCollapsed.connect(self._note_folding)

    @property
    def chosen(self) -> Field | None:
        current = self.currentItem()
        return next((field for field, item in self._lines.values() if item is current), None)

    def show_fields(self, fields: Sequence[Field]) -> None:
        chosen, self._lines = self.chosen, {}
        self.clear()
        for field in fields:
            above, _, name = field.path.rpartition(".")
            cells = types_text(field), percent(field.presence), distinct_text(field)
            parent = self._lines[above][1] if above else None
            item = self.add(name, *cells, range_text(field), parent=parent)
            item.setToolTip(0, tooltip(field.path))
            self._lines[field.path] = field, item
        if fields:
            first = min(fields, key=_dullness).path
            path = chosen.path if chosen and chosen.path in self._lines else first
            self.setCurrentItem(self._lines[path][1])
        self.search(self._sought)

    def search(self, text: str) -> None:
        """Show the fields whose paths contain the text, and those that hold them."""
        self._sought = text.strip().casefold()
        found = [path for path in self._lines if self._sought in path.casefold()]
        shown = {path.rsplit(".", up)[0] for path in found for up in range(path.count(".") + 1)}
        for path, (_, item) in self._lines.items():
            item.setHidden(path not in shown)
            item.setExpanded(bool(self._sought) or path not in self._folded)
        if found and not (self.chosen and self.chosen.path in found):
            self.setCurrentItem(self._lines[found[0]][1])

    def _note_folding(self, item: QTreeWidgetItem) -> None:
        if not self._sought:
            paths = {path for path, (_, each) in self._lines.items() if each is item}
            self._folded = self._folded - paths if item.isExpanded() else self._folded | paths


def _dullness(field: Field) -> tuple[bool, bool, bool]:
    """A histogram tells most where some of its bars count several documents."""
    return not field.histogram, field.path == "_id", all(bar.count < 2 for bar in field.histogram)
