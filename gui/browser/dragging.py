"""Dragging a saved job, or a folder of them, to another folder."""

from __future__ import annotations

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDrag, QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent

from mapfold.gui.browser.delegate import NodeItem
from mapfold.gui.browser.jobs import Moves, folder_path
from mapfold.gui.browser.memory import SidebarMemory
from mapfold.gui.browser.tree import NodeTree
from mapfold.gui.signals import TypedSignal

_FORMAT = "application/x-mapfold-jobs"


class JobDragTree(NodeTree):
    """Anything else that is dropped on it, such as a file, is left to the window."""

    jobs_dropped = TypedSignal[Moves]()

    def __init__(self, memory: SidebarMemory) -> None:
        super().__init__(memory)
        self._dragged: NodeItem | None = None
        self.setDragEnabled(True)
        self.setAcceptDrops(True)

    def begin_drag(self) -> QMimeData | None:
        """What the current line carries, if it can be dragged."""
        item = self.currentItem()
        if not isinstance(item, NodeItem) or not item.node.jobs:
            return None
        self._dragged, data = item, QMimeData()
        data.setData(_FORMAT, item.node.text.encode())
        return data

    def startDrag(self, actions: Qt.DropAction) -> None:
        if data := self.begin_drag():
            drag = QDrag(self)
            drag.setMimeData(data)
            drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
            drag.exec(Qt.DropAction.MoveAction)
            self._dragged = None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self._dragged is not None and event.mimeData().hasFormat(_FORMAT))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # It scrolls near the edges.
        folder = self._folder_under(event)
        for item in self.lines():
            item.is_highlighted = item is folder
        self.viewport().update()
        event.setAccepted(folder is not None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        super().dragLeaveEvent(event)
        self._mark_in_front()

    def dropEvent(self, event: QDropEvent) -> None:
        self.stopAutoScroll()
        self._mark_in_front()
        if self._dragged and (folder := self._folder_under(event)):
            home, jobs = folder.node.job_folder or "", self._dragged.node.jobs
            self.jobs_dropped.emit({name: folder_path(home, sub) for name, sub in jobs.items()})
            event.accept()

    def _folder_under(self, event: QDropEvent) -> NodeItem | None:
        """A job stands for its folder. Nothing goes into itself, or to where it is."""
        item = self.itemAt(event.position().toPoint())
        if isinstance(item, NodeItem) and item.node.jobs and item.node.job_folder is None:
            item = item.parent()
        if not (self._dragged and isinstance(item, NodeItem)) or item.node.job_folder is None:
            return None
        own = self._dragged.keys
        return None if own[:-1] == item.keys or own == item.keys[: len(own)] else item
