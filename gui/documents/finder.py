"""Find in results: the next value that contains some text, however far down it lies."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal

from mapfold.core.browsing.places import ValuePosition
from mapfold.core.browsing.search import next_match
from mapfold.core.errors import Error
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.widgets.fields import SearchLine, set_faulty


class Finder(SearchLine):
    found = TypedSignal[ValuePosition]()
    reported = Signal(str)
    left = Signal()

    def __init__(self, model: DocumentModel) -> None:
        super().__init__("Find in results", 200)
        self._model = model
        self._search = LatestTask(model.tasks, self)
        self._last: ValuePosition | None = None
        self.setPlaceholderText("Find")
        self.setMinimumWidth(110)
        self.leave.triggered.connect(self.left)
        self.returnPressed.connect(self.find_next)
        self.textChanged.connect(self._forget)
        model.modelAboutToBeReset.connect(self._forget)

    def find_next(self) -> None:
        if not self.text():
            self.begin()
        elif not self._search.is_running:
            pages, text, last = self._model.documents.pages, self.text(), self._last
            self.reported.emit("Searching…")
            self._search.start(partial(next_match, pages, text, last), self._show, self._fail)

    def _show(self, place: ValuePosition | None) -> None:
        self._last = place
        set_faulty(self, place is None)
        if place is None:
            self.reported.emit("Not found")
        else:
            self._model.catch_up()
            self.found.emit(place)
            self.reported.emit(f"Row {place.row + 1:,}, {'.'.join(place.path)[:40]}")

    def _fail(self, error: Error) -> None:
        if self._model.has_more:  # Otherwise the model closed the cursor, on purpose.
            self._model.fail(error)

    def _forget(self) -> None:
        self._search.abandon()
        self._last = None
        set_faulty(self, False)
        self.reported.emit("")
