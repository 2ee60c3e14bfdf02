"""The changes to data that can be taken back. The store holds each under a token."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from functools import partial
from itertools import count

from msgspec import Struct, field
from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Contents
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.widgets.banner import Remedy

# Puts typing and changes to data in order, which a coarse clock would not.
next_moment = count(1).__next__


class UndoStep(Struct, frozen=True):
    """One undoable change. `on_reversed` is called with True after undo and False after redo.

    A change of something other than documents has no `database`, and `on_reversed` does it all.
    """

    label: str
    database: Database | None
    on_reversed: Callable[[bool], object] | None = None
    begun_at: int = field(default_factory=next_moment)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def recording(self) -> Database:
        assert self.database
        return self.database.adding({"$undo": self.token})

    def touched(self) -> list[Namespace] | None:
        """None if nothing was written."""
        if not self.database:
            return []
        reply = self.database.command({"describeUndo": self.token})
        return None if reply["isEmpty"] else [Namespace(*each) for each in reply["collections"]]


class UndoStack(QObject):
    """Undo and redo for data. Unlike QUndoStack's, a step runs on a thread and may be refused."""

    changed = Signal()
    reversed = TypedSignal[list[Namespace]]()  # The collections that an undo or a redo changed.

    def __init__(self, contents: Contents, tasks: Tasks, notifications: Notifications) -> None:
        super().__init__(contents)
        self._contents, self._notifications = contents, notifications
        self._reversing = LatestTask(tasks)
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self.changed_at = 0  # The moment at which the user last asked for a change.

    @property
    def labels(self) -> tuple[str, str]:
        undo, redo = (each[-1].label if each else "" for each in (self._done, self._undone))
        return undo, redo

    def enabled_actions(self) -> Handlers:
        ways = {
            Action.UNDO: (self._done, self._undone, "undo", "Undid"),
            Action.REDO: (self._undone, self._done, "redo", "Redid"),
        }
        return {
            action: partial(self._reverse, *way)
            for action, way in ways.items()
            if way[0] and not self._reversing.is_running
        }

    def button(self, action: Action, step: UndoStep) -> Remedy:
        """Undo or Redo for a message about `step`, which never reverses another step."""
        steps = self._done if action is Action.UNDO else self._undone

        def reverse() -> None:
            if steps[-1:] == [step] and (call := self.enabled_actions().get(action)):
                call()
            else:
                self._notifications.note(
                    f"Other changes have followed “{step.label}”. Use the Edit menu."
                )

        return action.name.capitalize(), reverse

    def push(self, step: UndoStep) -> None:
        self._done.append(step)
        self.changed_at = max(self.changed_at, step.begun_at)
        for lost in list(self._undone):
            self._forget(lost, self._undone)
        self.changed.emit()

    def _forget(self, step: UndoStep, source: list[UndoStep]) -> None:
        if step in source:
            source.remove(step)
            if step.database:
                forget = partial(step.database.command, {"forgetUndo": step.token})
                self._contents.write_then_reload(forget)
            self.changed.emit()

    def _reverse(
        self, source: list[UndoStep], target: list[UndoStep], verb: str, past: str
    ) -> None:
        step = source[-1]

        def work(watch: Watch) -> list[Namespace] | None:
            if step.database:
                step.database.command({"undo": step.token}, watch)
            return step.touched()

        def done(touched: list[Namespace] | None) -> None:
            if step in source:  # A new change may have come in between.
                source.remove(step)
                target.append(step)
            if step.on_reversed:
                step.on_reversed(target is self._undone)
            self._contents.announce(touched or [])
            self._contents.refresh(partial(self.reversed.emit, touched or []))
            back = self.button(Action.REDO if target is self._undone else Action.UNDO, step)
            self._notifications.clear()  # A report on the step would no longer be true.
            self._notifications.success(f"{past} “{step.label}”", button=back)

        def failed(error: Error) -> None:
            skip = ("Skip this step", partial(self._forget, step, source))
            self._notifications.note(f"Cannot {verb} “{step.label}”: {error}", skip)

        self.changed_at = next_moment()
        self._reversing.start(work, done, failed).ended.connect(self.changed)
        self.changed.emit()
