"""A restored tab that has not been shown yet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mapfold.core.jobs.script import Script
from mapfold.gui.state.contents import Subject
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.tab import Draft, DraftSummary, Tab


class DormantTab(Tab):
    """A placeholder that holds a draft. `Tabs` makes the real tab when that is needed."""

    keeps_changes = True
    source = None
    # Plain attributes here, where other tabs work them out.
    title = connection = ""
    subject: Subject | None = None
    path: Path | None = None
    modified = False

    def __init__(self, state: WindowState, draft: Draft, parent: QWidget) -> None:
        super().__init__(state, parent)
        self._draft, shown = draft, draft.summary() or DraftSummary("", "tab")
        self.title, self.icon_name, self.modified = shown.title, shown.icon_name, shown.modified
        self.subject, self.path, self.connection = shown.subject, shown.path, shown.connection

    @property
    def is_outdated(self) -> bool:
        """Whether its subject has left the workspace, which only its kind can deal with."""
        if self.connection:
            return False
        listed = self.state.contents.subjects.values()
        return self.subject is not None and not any(self.subject in group for group in listed)

    def draft(self, is_current: bool) -> Draft:
        return replace(self._draft, is_current=is_current)

    def rewrite_script(self, rewrite: Callable[[str, Script], str]) -> None:
        self._draft = self._draft.with_script(rewrite)
