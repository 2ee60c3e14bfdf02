"""The changes to data that can be taken back. The store holds each under a token."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Offers
from mapfold.gui.documents.sources import Namespace

if TYPE_CHECKING:
    from mapfold.gui.catalog import Catalog


@dataclass(frozen=True)
class Change:
    label: str
    database: Database
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def recording(self) -> Database:
        return self.database.adding({"$undo": self.token})

    def touched(self) -> list[Namespace] | None:
        """None if nothing was written."""
        reply = self.database.command({"describeUndo": self.token})
        return None if reply["isEmpty"] else [Namespace(*each) for each in reply["collections"]]


class UndoStack(QObject):
    """QUndoStack does not fit, since a step runs on another thread and may be refused."""

    changed = Signal()
    reported = Signal(str)
    refused = Signal(str, object)  # Why, and the remedy of skipping the step.

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._catalog = catalog
        self._done: list[Change] = []
        self._undone: list[Change] = []
        self._is_busy = False

    @property
    def labels(self) -> tuple[str, str]:
        undo, redo = (each[-1].label if each else "" for each in (self._done, self._undone))
        return undo, redo

    def offers(self) -> Offers:
        ways = {
            Action.UNDO: (self._done, self._undone, "undo", "Undid"),
            Action.REDO: (self._undone, self._done, "redo", "Redid"),
        }
        return {
            action: partial(self._turn, *way)
            for action, way in ways.items()
            if way[0] and not self._is_busy
        }

    def push(self, change: Change) -> None:
        self._done.append(change)
        for lost in list(self._undone):
            self._forget(lost, self._undone)
        self.changed.emit()

    def _forget(self, change: Change, source: list[Change]) -> None:
        if change in source:
            source.remove(change)
            self._catalog.change(partial(change.database.command, {"forgetUndo": change.token}))
            self.changed.emit()

    def _turn(self, source: list[Change], target: list[Change], verb: str, past: str) -> None:
        change = source[-1]

        def work(watch: Watch) -> list[Namespace] | None:
            change.database.command({"undo": change.token}, watch)
            return change.touched()

        def done(touched: list[Namespace] | None) -> None:
            if change in source:  # A new change may have come in between.
                source.remove(change)
                target.append(change)
            self._catalog.announce(touched or [])
            self.reported.emit(f"{past} “{change.label}”")

        def failed(error: Error) -> None:
            message = f"Cannot {verb} “{change.label}”: {error}"
            self.refused.emit(message, ("Skip this step", partial(self._forget, change, source)))

        self._set_busy(True)
        self._catalog.tasks.start(work, done, failed).ended.connect(partial(self._set_busy, False))

    def _set_busy(self, is_busy: bool) -> None:
        self._is_busy = is_busy
        self.changed.emit()
