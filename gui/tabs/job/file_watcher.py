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
        self._path: Path | None = None
        self._stamp: tuple[QDateTime, int] | None = None
        self._watcher = QFileSystemWatcher(self)
        self._quiet = debounced(self, _QUIET_MS, self.changed.emit)
        self._watcher.fileChanged.connect(self._note_change)
        self._watcher.directoryChanged.connect(self._note_change)

    def watch(self, path: Path | None) -> None:
        """Its folder too, since a file that is saved by replacing it drops out of the watch."""
        self._path = path
        wanted = {str(each) for each in (path, path.parent) if each.exists()} if path else set()
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for each in watched - wanted:
            self._watcher.removePath(each)
        for each in wanted - watched:
            self._watcher.addPath(each)

    def _note_change(self) -> None:
        self.watch(self._path)
        facts = QFileInfo(self._path or "")
        if (stamp := (facts.lastModified(), facts.size())) != self._stamp:
            self._stamp = stamp
            self._quiet.start()
