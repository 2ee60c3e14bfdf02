"""The one channel for what the window tells the user outside any tab or dialog."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.banner import Remedy


class Notification(Struct, frozen=True):
    """A message, with any `details` on it and at most one `button`, such as Undo."""

    kind: Literal["success", "note", "error"]
    text: str
    details: Sequence[str] = ()
    button: Remedy | None = None


class Notifications(QObject):
    """Any part posts here, and the window alone decides how each kind is shown."""

    posted = TypedSignal[Notification]()
    cleared = Signal()
    _offered: Remedy | None = None

    @contextmanager
    def offering(self, button: Remedy | None) -> Iterator[None]:
        """Meanwhile, a success that has no button gets this one."""
        self._offered = button
        try:
            yield
        finally:
            self._offered = None

    def success(self, text: str, details: Sequence[str] = (), button: Remedy | None = None) -> None:
        self.posted.emit(Notification("success", text, details, button or self._offered))

    def note(self, text: str, button: Remedy | None = None) -> None:
        self.posted.emit(Notification("note", text, button=button))

    def error(self, error: Error | str) -> None:
        self.posted.emit(Notification("error", str(error)))

    def clear(self) -> None:
        self.cleared.emit()
