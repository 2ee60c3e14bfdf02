"""Noticing that another program has saved a file."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QDateTime, QFileInfo, QFileSystemWatcher, QObject, Signal

from mapfold.gui.state.tasks import debounced

_QUIET_MS = 150  # Other editors save in several steps.


class FileWatcher(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._paths: list[Path] = []
        self._stamps: list[tuple[QDateTime, int]] = []
        self._watcher = QFileSystemWatcher(self)
        self._quiet = debounced(self, _QUIET_MS, self.changed.emit)
        self._watcher.fileChanged.connect(self._note_change)
        self._watcher.directoryChanged.connect(self._note_change)

    def watch(self, paths: list[Path]) -> None:
        if paths != self._paths:
            self._paths = paths
            self._stamps = self._read_stamps()
        self._renew()

    def _renew(self) -> None:
        """Folders too, since a file that is saved by replacing it drops out of the watch."""
        wanted = {
            str(each) for path in self._paths for each in (path, path.parent) if each.exists()
        }
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for each in watched - wanted:
            self._watcher.removePath(each)
        for each in wanted - watched:
            self._watcher.addPath(each)

    def _read_stamps(self) -> list[tuple[QDateTime, int]]:
        return [(facts.lastModified(), facts.size()) for facts in map(QFileInfo, self._paths)]

    def _note_change(self) -> None:
        self._renew()
        if (stamps := self._read_stamps()) != self._stamps:
            self._stamps = stamps
            self._quiet.start()
