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

    def __init__(self, state: WindowState, draft: Draft, parent: QWidget) -> None:
        super().__init__(state, parent)
        self._draft, self._summary = draft, draft.summary() or DraftSummary("", "tab")
        self.icon_name = self._summary.icon_name

    @property
    def title(self) -> str:
        return self._summary.title

    @property
    def subject(self) -> Subject | None:
        return self._summary.subject

    @property
    def path(self) -> Path | None:
        return self._summary.path

    @property
    def connection(self) -> str:
        return self._summary.connection

    @property
    def modified(self) -> bool:
        return self._summary.modified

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
