"""The whole of one document, beside the rest."""

from __future__ import annotations

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QWidget

from mapfold.core.values.types import Document
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.widgets.buttons import close_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label


class DetailPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.listing = DocumentListing("Document")
        self._title = label(role="muted")
        header = frame("part", row(self._title, None, close_button(self)), QMargins(12, 3, 4, 3))
        self.setLayout(column(header, self.listing))

    def show_document(self, row: int, document: Document) -> None:
        self._title.setText(f"Row {row + 1:,}")
        self.listing.show_documents(row, [document])
        self.show()
