"""The sidebar: New and Import, a filter, and the tree."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QEvent, QMargins, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from mapfold.core.jobs.history import Run
from mapfold.gui import theme
from mapfold.gui.actions import NEW_MENU, Action
from mapfold.gui.browser.databases import DatabaseChoices, DatabaseNodes, server_key
from mapfold.gui.browser.delegate import NodeItem
from mapfold.gui.browser.dragging import JobDragTree
from mapfold.gui.browser.folders import FolderNodes
from mapfold.gui.browser.history import history_root
from mapfold.gui.browser.jobs import JobNodes, Moves
from mapfold.gui.browser.memory import SidebarMemory
from mapfold.gui.browser.nodes import Node, Target, matching, path_to, remark
from mapfold.gui.connections.commands import ConnectionActions
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Subject
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.popup import context_menu


class Browser(QFrame):
    chosen = TypedSignal[Target, bool]()  # And whether its tab is to be kept.
    menu_requested = TypedSignal[Subject, QPoint]()
    move_requested = TypedSignal[Moves]()

    def __init__(
        self, state: WindowState, connections: ConnectionActions, choices: DatabaseChoices
    ) -> None:
        super().__init__()
        self._contents, self._notifications = state.contents, state.notifications
        memory = SidebarMemory(state.workspace.path)
        self._databases = DatabaseNodes(state, connections, choices)
        self.jobs = JobNodes(state, self, self.move_requested.emit)
        self.folders = FolderNodes(memory, state.tasks, self)
        bar = ActionBar(self)
        bar.setFixedHeight(32)
        self.new = bar.add_menu("New", "plus", state.actions.menu(NEW_MENU))
        bar.add(state.actions[Action.IMPORT])
        bar.add_stretch()
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAcceptDrops(False)
        self.filter.setAccessibleName("Filter collections, jobs and history")
        self.filter.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter.installEventFilter(self)
        self.tree = JobDragTree(memory)
        field = row(self.filter, inset=QMargins(8, 5, 8, 5))
        self.setLayout(column(bar, field, self.tree, grow=self.tree))
        self.setMinimumWidth(180)

        for signal in (state.contents.changed, self.folders.changed, self.filter.textChanged):
            signal.connect(self._fill)
        state.servers.opened.connect(lambda name: self.tree.show_branch([server_key(name)]))
        self.filter.returnPressed.connect(self._choose_first)
        self.tree.chosen.connect(self.chosen)
        self.tree.jobs_dropped.connect(self.move_requested)
        self.tree.itemExpanded.connect(self.folders.read_due)
        self.tree.customContextMenuRequested.connect(self._show_menu)

    def open_folder(self, folder: Path) -> None:
        self.filter.clear()
        self.folders.open(folder)
        self.tree.go_to([str(folder)])

    def reveal_server(self, name: str) -> None:
        self.filter.clear()
        self.tree.go_to([server_key(name)])

    def reveal(self, target: Subject | Path) -> None:
        self.filter.clear()
        if isinstance(target, Path):
            keys = self.folders.keys_to(target)
        else:
            path = path_to([*self._databases.roots(), *self.jobs.roots()], target)
            keys = [node.key or node.text for node in path]
        if keys:
            self.tree.go_to(keys)
        elif isinstance(target, Path):
            offer = ("Open its folder", lambda: self.open_folder(target.parent))
            self._notifications.note(f"{target.name} is in no folder of the sidebar.", offer)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.filter.clear()
        elif event.key() == Qt.Key.Key_Down:
            self.tree.go_to(first.keys if (first := self._first_match()) else ())
        return event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Down)

    def _roots(self, wanted: str) -> Iterator[Node]:
        yield from self._databases.roots()
        yield from self.jobs.roots()
        yield from self.folders.roots(wanted)
        yield history_root(self._contents.history)

    def _fill(self) -> None:
        roots = list(self._roots(wanted := self.filter.text().strip().casefold()))
        if wanted:
            roots = list(matching(roots, wanted)) or [remark("Nothing matches the filter")]
            roots += self.folders.search_remarks()
        self.tree.show_nodes(roots, is_filtered=bool(wanted))
        self.folders.read_due()

    def _first_match(self) -> NodeItem | None:
        lines = list(self.tree.lines())
        return next((item for item in lines if item.node.target), lines[0] if lines else None)

    def _choose_first(self) -> None:
        if (item := self._first_match()) and (target := item.node.target):
            self.filter.clear()
            self.chosen.emit(target, True)

    def _show_menu(self, position: QPoint) -> None:
        if not isinstance(item := self.tree.itemAt(position), NodeItem):
            return
        node, place = item.node, self.tree.viewport().mapToGlobal(position)
        if node.target and not isinstance(node.target, Run | Path):
            self.menu_requested.emit(node.target, place)
        elif node.choices and (choices := node.choices()):
            menu = context_menu(self)
            for caption, call in choices.items():
                menu.addAction(caption).triggered.connect(lambda _=False, call=call: call())
            menu.popup(place)
