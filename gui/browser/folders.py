"""The sidebar's lines for folders of job files, which follow the disk."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from mapfold.gui.browser.memory import SidebarMemory
from mapfold.gui.browser.nodes import Node, remark
from mapfold.gui.state.tasks import LatestTask, Tasks, debounced

_MOST_SEARCHED = 1000  # Folders. Each one that is read takes one of the system's watches.
_QUIET_MS = 100


class _Listing(Struct, frozen=True):
    folders: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    error: str = ""


class FolderNodes(QObject):
    """A folder is read, on a thread, when it first shows or is searched."""

    changed = Signal()

    def __init__(self, memory: SidebarMemory, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._memory = memory
        self._listings: dict[Path, _Listing | None] = {}  # None until it has been read.
        self._due: set[Path] = set()
        self._is_search_cut = False
        self._reading = LatestTask(tasks, self)
        self._watcher = QFileSystemWatcher(self)
        self._quiet = debounced(self, _QUIET_MS, self.read_due)
        self._watcher.directoryChanged.connect(self._note_change)

    def open(self, folder: Path) -> None:
        if folder not in self._memory.folders:
            self._memory.folders.append(folder)
            self._memory.save()
        self.changed.emit()

    def close(self, folder: Path) -> None:
        memory = self._memory
        memory.folders.remove(folder)
        memory.folding = {keys: it for keys, it in memory.folding.items() if keys[0] != str(folder)}
        memory.save()
        for path in [path for path in self._listings if path.is_relative_to(folder)]:
            del self._listings[path]
            self._watcher.removePath(str(path))
        self.changed.emit()

    def refresh(self) -> None:
        self._due.update(self._listings)
        self.read_due()

    def roots(self, wanted: str) -> Iterator[Node]:
        """`wanted` is the filter's text."""
        self._is_search_cut = False
        for folder in self._memory.folders:
            yield replace(
                self._folder(folder, wanted),
                key=str(folder),
                role="root",
                starts_open=True,
                choices=partial(dict, {"Close folder": partial(self.close, folder)}),
            )

    def search_remarks(self) -> list[Node]:
        """What to say once the filter has gone through the roots."""
        text = f"Only {_MOST_SEARCHED:,} folders were searched"
        return [remark(text)] if self._is_search_cut else []

    def keys_to(self, file: Path) -> list[str]:
        """The keys from a root to the file, or none. The folders on the way are read at once."""
        for root in filter(file.is_relative_to, self._memory.folders):
            self._keep({path: _read(path) for path in file.parents if path.is_relative_to(root)})
            return [str(root), *file.relative_to(root).parts]
        return []

    def read_due(self) -> None:
        """Read the folders that have changed, and those that were asked for."""
        if due := self._due:
            self._due = set()
            self._reading.enqueue(lambda _: {path: _read(path) for path in due}, self._arrive)

    def _folder(self, folder: Path, wanted: str) -> Node:
        name, children = folder.name or str(folder), partial(self._inside, folder, wanted)
        return Node(
            name,
            "folder-outline",
            search=name,
            about=str(folder),
            children=children,
            starts_open=False,
        )

    def _inside(self, folder: Path, wanted: str) -> Iterator[Node]:
        if folder not in self._listings:
            if wanted and len(self._listings) >= _MOST_SEARCHED:
                self._is_search_cut = True
                return
            self._listings[folder] = None
            self._due.add(folder)
        if not (listing := self._listings[folder]):
            return
        yield from (self._folder(folder / name, wanted) for name in listing.folders)
        for name in listing.scripts:
            path = folder / name
            yield Node(name, "file-code-outline", search=name, about=str(path), target=path)
        if listing.error:
            yield Node(f"Cannot be read: {listing.error}", role="error")
        elif not (listing.folders or listing.scripts):
            yield remark("No .js files")

    def _note_change(self, folder: str) -> None:
        self._due.add(Path(folder))
        if not self._quiet.isActive():  # A folder that never rests is still read.
            self._quiet.start()

    def _arrive(self, listings: dict[Path, _Listing]) -> None:
        self._keep({path: found for path, found in listings.items() if path in self._listings})

    def _keep(self, listings: dict[Path, _Listing]) -> None:
        has_changed = any(self._listings.get(path) != found for path, found in listings.items())
        self._listings.update(listings)
        watched = set(self._watcher.directories())
        for path, found in listings.items():
            if not found.error and str(path) not in watched:
                self._watcher.addPath(str(path))
                self._note_change(str(path))  # It may have changed before the watch began.
            # A folder that was deleted has lost its watch, and may be back.
            for inner in (path / name for name in found.folders):
                if (known := self._listings.get(inner)) and known.error and inner not in listings:
                    self._note_change(str(inner))
        if has_changed:
            self.changed.emit()


def _read(folder: Path) -> _Listing:
    """No file is opened: see `file_dialogs` for what that would do to a workspace's locks."""
    try:
        with os.scandir(folder) as entries:
            kinds = {each.name: _is_folder(each) for each in entries if each.name[0] != "."}
    except OSError as error:
        return _Listing(error=error.strerror or str(error))
    names = sorted(kinds, key=lambda name: (name.casefold(), name))
    return _Listing(
        tuple(name for name in names if kinds[name] and name != "node_modules"),
        tuple(name for name in names if not kinds[name] and name.lower().endswith(".js")),
    )


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads to itself, or to where the user may not look.
        return False
