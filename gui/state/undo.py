"""The changes to data that can be taken back. The store holds each under a token."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Offers

if TYPE_CHECKING:
    from mapfold.gui.state.catalog import Catalog

# Puts typing and changes to data in order, which a coarse clock would not.
next_moment = count(1).__next__


@dataclass(frozen=True)
class Change:
    """`turned` is called with True once it is undone, and with False once it is redone."""

    label: str
    database: Database
    turned: Callable[[bool], object] | None = None
    begun_at: int = field(default_factory=next_moment)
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
    turned = Signal(list)  # The collections that an undo or a redo has changed.
    refused = Signal(str, object)  # Why, and the remedy of skipping the step.

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._catalog = catalog
        self._done: list[Change] = []
        self._undone: list[Change] = []
        self._is_busy = False
        self.changed_at = 0  # The moment at which the user last asked for a change.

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
        self.changed_at = max(self.changed_at, change.begun_at)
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
            if change.turned:
                change.turned(target is self._undone)
            self._catalog.announce(touched or [], partial(self.turned.emit, touched or []))
            self.reported.emit(f"{past} “{change.label}”")

        def failed(error: Error) -> None:
            message = f"Cannot {verb} “{change.label}”: {error}"
            self.refused.emit(message, ("Skip this step", partial(self._forget, change, source)))

        self.changed_at = next_moment()
        self._set_busy(True)
        self._catalog.tasks.start(work, done, failed).ended.connect(partial(self._set_busy, False))

    def _set_busy(self, is_busy: bool) -> None:
        self._is_busy = is_busy
        self.changed.emit()
