"""The application's windows: one for each open workspace, which closes with it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from mapfold.core.workspace import Workspace
from mapfold.gui.session.recent import remember
from mapfold.gui.window import Window


class Windows:
    def __init__(self) -> None:
        self.all: dict[Path, Window] = {}

    def show(self, workspace: Workspace) -> Window:
        path = workspace.path.resolve()
        remember(path)
        if window := self.all.get(path):
            workspace.close()
            window.raise_()
            window.activateWindow()
            return window
        window = self.all[path] = Window(workspace)
        window.workspaces.chosen.connect(partial(self._open, window))
        window.closed.connect(partial(self._forget, path))
        window.show()
        return window

    def open(self, path: Path) -> None:
        """At the system's request. The newest window says so if it cannot be opened."""
        if self.all:
            next(reversed(self.all.values())).workspaces.open_all([path])

    def close_all(self) -> None:
        """Without a question, since nobody may be there to answer. Drafts are kept."""
        for window in list(self.all.values()):
            window.stop_and_close()
        for window in self.all.values():  # Those with changes that no draft can hold.
            window.autosaver.close()
            window.state.close()
            window.state.workspace.close()

    def _open(self, asker: Window, path: Path) -> None:
        state = asker.state
        state.tasks.start(lambda _: Workspace(path), self.show, state.notifications.error)

    def _forget(self, path: Path) -> None:
        window = self.all.pop(path)
        window.state.workspace.close()
        window.deleteLater()
