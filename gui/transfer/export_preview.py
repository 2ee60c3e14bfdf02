"""An export's first rows, as a sheet or as text."""

from __future__ import annotations

from PySide6.QtWidgets import QPlainTextEdit, QTableWidgetItem

from mapfold.core.browsing.cells import MOST_COLUMNS, cell_text
from mapfold.core.transfer.export_preview import ExportPreview
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.transfer.grid import ReadOnlyGrid
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack

_WIDEST = 260


class ExportPreviewPane(PlaceholderStack):
    def __init__(self) -> None:
        grid, listing = ReadOnlyGrid(), DocumentListing("Preview")
        super().__init__(Placeholder(), grid, listing)
        self.grid, self.listing = grid, listing
        self.listing.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)

    def show_preview(self, preview: ExportPreview) -> None:
        if preview.text:
            self.listing.setPlainText(preview.text)
            self.setCurrentWidget(self.listing)
        elif preview.headers:
            self._fill(preview)
            self.setCurrentWidget(self.grid)
        else:
            self.say("The file will be empty")

    def _fill(self, preview: ExportPreview) -> None:
        grid, headers = self.grid, preview.headers[:MOST_COLUMNS]
        grid.setRowCount(len(preview.rows))
        grid.setColumnCount(len(headers))
        grid.setHorizontalHeaderLabels(list(map(cell_text, headers)))
        for line, cells in enumerate(preview.rows):
            for section, text in enumerate(cells[:MOST_COLUMNS]):
                grid.setItem(line, section, QTableWidgetItem(text and cell_text(text)))
        grid.resizeColumnsToContents()
        for section in range(len(headers)):
            grid.setColumnWidth(section, min(grid.columnWidth(section) + 8, _WIDEST))
