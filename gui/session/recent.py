"""Choosing another workspace: a new one, a file, or one that was open lately."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.widgets import file_dialogs
from mapfold.gui.widgets.text import without_mnemonic

_MOST = 10


def recent_workspaces() -> list[Path]:
    stored = QSettings().value("recent", [], list)
    assert isinstance(stored, list)
    return [Path(name) for name in stored]


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.resolve(), *recent_workspaces()])
    QSettings().setValue("recent", [str(each) for each in paths][:_MOST])


class WorkspaceChooser(QObject):
    chosen = TypedSignal[Path]()

    def __init__(
        self, window: QWidget, own: Path, menu: QMenu, notifications: Notifications
    ) -> None:
        super().__init__(window)
        self._window = window
        self._own = own.resolve()
        self._menu, self._fail = menu, notifications.error
        menu.aboutToShow.connect(self._fill_menu)
        self._fill_menu()

    def enabled_actions(self) -> Handlers:
        return {Action.NEW_WORKSPACE: self._ask_for_new, Action.OPEN_WORKSPACE: self._ask_to_open}

    def recent(self) -> dict[str, Callable[[], object]]:
        others = (path for path in recent_workspaces() if path != self._own)
        return {f"{path.name} – {path.parent}": partial(self._open, path) for path in others}

    def _fill_menu(self) -> None:
        self._menu.clear()
        for caption, call in self.recent().items():
            self._menu.addAction(without_mnemonic(caption), call)
        if self._menu.isEmpty():
            self._menu.addAction("No other workspaces yet").setEnabled(False)

    def _ask_for_new(self) -> None:
        kinds = {"mapfold": "Workspaces"}
        file_dialogs.ask_export(self._window, "New workspace", "untitled", kinds, self._create)

    def _create(self, path: Path, suffix: str) -> None:
        if path.exists():
            self._fail(f"{path} exists, and was left as it is. Choose another name.")
        else:
            self.chosen.emit(path)

    def _ask_to_open(self) -> None:
        file_dialogs.ask_files(
            self._window, "Open workspace", "Workspaces (*.mapfold)", self.open_all
        )

    def open_all(self, paths: list[Path]) -> None:
        for path in paths:
            self._open(path)

    def _open(self, path: Path) -> None:
        if path.exists():
            self.chosen.emit(path)
        else:
            self._fail(f"{path} has been moved or deleted.")
