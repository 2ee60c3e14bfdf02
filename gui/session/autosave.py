"""Saves a window's tabs as drafts, and restores those of earlier windows."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from mapfold.core.errors import Error
from mapfold.gui.session.drafts import Drafts
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.tasks import Tasks
from mapfold.gui.tabs.tab import Draft
from mapfold.gui.tabs.tab_widget import Tabs

_SAVE_EVERY_MS = 500


class DraftAutosaver(QObject):
    def __init__(self, tabs: Tabs, workspace: Path, notifications: Notifications) -> None:
        super().__init__(tabs)
        self._tabs, self._notifications = tabs, notifications
        self._drafts = Drafts(workspace)
        self._tasks = Tasks(self)
        self._saved: list[Draft] = []
        self._is_failing = False
        self._timer = QTimer(self, interval=_SAVE_EVERY_MS)
        self._timer.timeout.connect(self._save_changes)
        self._timer.start()

    def restore(self) -> None:
        """The contents must have been read."""
        drafts, unreadable = self._drafts.inherit()
        self._tabs.restore_all(drafts)
        for path in unreadable:
            message = f"The tabs in {path} cannot be read. The file was left as it is."
            self._notifications.error(message)

    def save_now(self) -> bool:
        """Whether the tabs, as they are, would come back."""
        self._tasks.close()
        self._tasks = Tasks(self)
        try:
            self._drafts.write(drafts := self._tabs.drafts())
        except Error as error:
            self._notifications.error(error)
            return False
        self._note_saved(drafts)
        return True

    def close(self) -> None:
        self._timer.stop()
        self._tasks.close()
        self._drafts.close()

    def _save_changes(self) -> None:
        if not self._tasks.busy and (drafts := self._tabs.drafts()) != self._saved:
            self._tasks.start(
                lambda _: self._drafts.write(drafts), lambda _: self._note_saved(drafts), self._fail
            )

    def _note_saved(self, drafts: list[Draft]) -> None:
        self._saved, self._is_failing = drafts, False

    def _fail(self, error: Error) -> None:
        """The timer tries again, but the user hears only once."""
        if not self._is_failing:
            self._notifications.error(error)
        self._is_failing = True
