"""One window shows one workspace."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QMargins, QSettings, QSize, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QWidget,
)

from mapfold.core.namespace import Namespace
from mapfold.core.workspace import Workspace
from mapfold.gui import theme
from mapfold.gui.actions import (
    THEMES,
    Action,
    Actions,
    Handlers,
    combined,
)
from mapfold.gui.browser.panel import Browser
from mapfold.gui.connections.commands import ConnectionActions
from mapfold.gui.console.panel import Console
from mapfold.gui.databases.commands import DatabaseActions
from mapfold.gui.edit_menu import EditMenu
from mapfold.gui.frame import WindowLayout
from mapfold.gui.maintenance import MaintenanceActions
from mapfold.gui.serving import ServingButton
from mapfold.gui.session.autosave import DraftAutosaver
from mapfold.gui.session.opener import Opener
from mapfold.gui.session.palette import Palette, PaletteEntry, commands, shortcuts
from mapfold.gui.session.recent import WorkspaceChooser
from mapfold.gui.sidebar_actions import SidebarActions
from mapfold.gui.state.contents import JobName
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.console_result import add_result
from mapfold.gui.tabs.kinds import TAB_KINDS
from mapfold.gui.tabs.opening import add_script, open_scripts
from mapfold.gui.tabs.script.renaming import RenameFollower
from mapfold.gui.tabs.tab_row import TabRow
from mapfold.gui.tabs.tab_widget import Tabs
from mapfold.gui.transfer.dumps import Dumps
from mapfold.gui.transfer.exports import Exports
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.placeholder import Placeholder

if TYPE_CHECKING:
    from mapfold.gui.transfer.imports import Imports

_FIRST_STEPS = (Action.IMPORT, Action.SUMMARISE, Action.NEW_JOB, Action.ADD_SAMPLES, Action.TOUR)
_SIZE = QSize(1280, 800)
_FRAME = QMargins(4, 32, 4, 4)


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.commands = Actions(self, self._update_actions)
        self.state = state = WindowState(workspace, self.commands, self)
        contents, notifications = state.contents, state.notifications
        self.connection_actions = ConnectionActions(state, self)
        self.transfers = TransferQueue(state)
        self.databases = DatabaseActions(state, Dumps(state, self.transfers, self), self)
        self.browser = Browser(state, self.connection_actions, self.databases.choices)
        self.tabs = Tabs(state, TAB_KINDS)
        self.frame = WindowLayout(state, self)
        self.banner, self.toast = self.frame.banner, self.frame.toast
        self.console = Console(state, self.commands)
        self.serving = ServingButton(state, self.commands)
        self.tab_row = TabRow(self.tabs, self.serving)
        self._scratch = ExitStack()
        self.exports = Exports(state, self.transfers, self)
        self.maintenance = MaintenanceActions(state, self.transfers, self.console, self)
        self.opener = Opener(self.tabs)
        self.autosaver = DraftAutosaver(self.tabs, workspace.path, notifications)
        self.workspaces = WorkspaceChooser(
            self, workspace.path, self.commands.recent, notifications
        )
        self._sidebar = SidebarActions(
            self.browser, self.tabs, self.frame, self.opener, self.exports
        )
        self._editing = EditMenu(self, self._data_changed_at)
        self._renames = RenameFollower(self.tabs)
        self._is_closed = self._may_cancel = False
        self.setCentralWidget(self.frame)
        self.frame.arrange(self.browser, self.tab_row, self.tabs, self.console, self.transfers)
        mark = " (read-only)" if workspace.is_read_only else ""
        self.setWindowTitle(f"{workspace.path.name}{mark} – mapfold")
        self.setAcceptDrops(True)
        self._take_size()
        self.browser.tree.setFocus()

        self.tab_row.reveal_requested.connect(self._sidebar.reveal_tab)
        self.databases.collection_wanted.connect(self.tabs.open)
        self.connection_actions.added.connect(self._sidebar.reveal_server)
        self.connection_actions.renamed.connect(self.tabs.rename_connection)
        self.connection_actions.renamed.connect(self.console.rename_connection)
        self.tabs.changed.connect(self._follow_tabs)
        for part in (contents, state.changes.undo, self.console):
            part.changed.connect(self._update_actions)
        state.changes.undo.reversed.connect(self._reveal_undone)
        self.tabs.script_requested.connect(
            lambda script, title: add_script(self.tabs, script, None, title)
        )
        self.console.job_chosen.connect(partial(add_script, self.tabs))
        self.console.maximised.connect(self.frame.show_only_console)
        self.console.table_requested.connect(partial(add_result, self.tabs))
        self.transfers.filled.connect(self._show_imported)
        theme.application().focusChanged.connect(self._follow_focus)
        self._follow_tabs()
        self.state.contents.refresh(self._restore)

    @cached_property
    def imports(self) -> Imports:
        from mapfold.gui.transfer.imports import Imports  # The window starts without the readers.

        return Imports(self.state, self.transfers, self._scratch, self)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        are_kept = self.autosaver.save_now()
        for tab in self.tabs.all:
            if tab.modified and not (tab.keeps_changes and are_kept):
                event.ignore()
                self.tabs.close_tab(tab, then=self.close)
                return
        if self.state.changes.is_running and not self._may_cancel:
            event.ignore()
            question = "An import, export, run or change has not finished. Stop it and close?"
            dialogs.ask(self, question, {"Stop and close": self.stop_and_close}, is_safe=False)
            return
        self._is_closed = True
        QSettings().setValue("geometry", self.saveGeometry())
        self.autosaver.close()
        self.connection_actions.close()
        self.state.close()
        self.console.end()
        self.serving.end()
        self._scratch.close()
        self.tabs.discard_all()
        self.closed.emit()

    def stop_and_close(self) -> None:
        self._may_cancel = True
        self.close()
        self._may_cancel = False

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # The command line may have changed the workspace while another window was in front.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.state.contents.refresh_if_changed()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        scripts = [path for path in paths if path.suffix.lower() == ".js"]
        workspaces = [path for path in paths if path.suffix.lower() == ".mapfold"]
        open_scripts(self.tabs, scripts)
        self.workspaces.open_all(workspaces)
        self.imports.add_files([path for path in paths if path not in scripts + workspaces])

    def _restore(self) -> None:
        self.autosaver.restore()
        if self.state.workspace.is_new:  # The samples may be on their way.
            self.state.contents.refresh(self._add_welcome)
        else:
            self._add_welcome()

    def _add_welcome(self) -> None:
        advice = "Pick a collection or a job on the left, or drop a JSON, CSV or Excel file here."
        steps = (self.commands[name] for name in _FIRST_STEPS)
        self.tabs.set_empty_page(Placeholder("Nothing is open", advice, *steps))

    def _take_size(self) -> None:
        # Qt cannot know the title bar's size before the window shows, so leave room for any.
        room = self.screen().availableGeometry().marginsRemoved(_FRAME).size()
        self.resize(_SIZE.boundedTo(room))
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)

    def _show_imported(self, namespace: Namespace) -> None:
        if not isinstance(self.focusWidget(), QPlainTextEdit):  # Somebody may be typing.
            self.tabs.open(namespace)

    def _follow_tabs(self) -> None:
        tab = self.tabs.current
        self.browser.tree.highlight((tab.subject or tab.path) if tab else None)
        self.console.follow_tab(tab, tab.connection if tab else "")
        self._update_actions()

    def _follow_focus(self, before: QWidget | None, now: QWidget | None) -> None:
        if not isinstance(now, QMenuBar | QMenu):
            self._update_actions()

    def _update_actions(self) -> None:
        self.commands.enable(self._enabled_actions())
        is_apart = Action.UNDO in self._editing_actions() or self._is_on_server()
        for action, label in zip(
            (Action.UNDO, Action.REDO), self.state.changes.undo.labels, strict=True
        ):
            self.commands.name_object(action, "" if is_apart else label)

    def _enabled_actions(self) -> Handlers:
        """The focused widget overrides the current tab, and that overrides the window."""
        own: Handlers = {
            Action.IMPORT: lambda: self.imports.ask_for_files(),
            Action.IMPORT_DUMP: lambda: self.imports.ask_for_dump(),
            Action.IMPORT_PASTED: lambda: self.imports.paste(),
            Action.REFRESH: self._refresh,
            Action.PALETTE: self._show_palette,
            Action.SHORTCUTS: lambda: Palette(self, "Keyboard shortcuts", shortcuts()).open(),
            Action.ABOUT: self._show_about,
            Action.QUIT: QApplication.closeAllWindows,
            **{action: partial(theme.choose, name) for action, name in THEMES.items()},
        }
        of_window = combined(
            own,
            self.frame.enabled_actions(),
            self._sidebar.enabled_actions(),
            self.tab_row.enabled_actions(),
            self.workspaces.enabled_actions(),
            self.opener.enabled_actions(),
            self.connection_actions.enabled_actions(),
            self.databases.enabled_actions(tab.source if (tab := self.tabs.current) else None),
            self.maintenance.enabled_actions(),
            self.serving.enabled_actions(),
            self.console.enabled_actions(),
            {} if self._is_on_server() else self.state.changes.undo.enabled_actions(),
        )
        return {**of_window, **self._tab_actions(), **self._editing_actions()}

    def _tab_actions(self) -> Handlers:
        if not (tab := self.tabs.current) or self.console.is_maximised:
            return {}
        filing: dict[Action, Callable[[], object]] = {}
        if isinstance(source := tab.subject, Namespace):
            filing[Action.COPY_TO] = lambda: self._ask_to_copy(source, tab.query_text)
        elif isinstance(source, JobName):
            filing[Action.MOVE_JOB] = partial(self.browser.jobs.ask_for_folder, source.name)
        return combined(self.tabs.enabled_actions(), self.exports.enabled_actions(tab), filing)

    def _ask_to_copy(self, source: Namespace, query: str) -> None:
        from mapfold.gui.transfer.copies import CopyDialog

        CopyDialog(self.state, self.transfers, source, query, self).open()

    def _editing_actions(self) -> Handlers:
        return self.console.editing_actions() or self._editing.enabled_actions()

    def _is_on_server(self) -> bool:
        """Whether the user is working where nothing can be undone."""
        if self.console.runner and self.console.editing_actions():
            return bool(self.console.runner.connection)
        return bool(self.tabs.current and self.tabs.current.connection)

    def _data_changed_at(self) -> int:
        return 0 if self._is_on_server() else self.state.changes.undo.changed_at

    def _reveal_undone(self, touched: list[Namespace]) -> None:
        shown = self.tabs.current.subject if self.tabs.current else None
        is_elsewhere = isinstance(shown, Namespace) and shown not in touched
        present = [
            namespace for namespace in touched if namespace in self.state.contents.collections
        ]
        if present and is_elsewhere and not self.console.editing_actions():
            self.tabs.open(present[0])

    def _show_about(self) -> None:
        from mapfold.gui.about import About  # The window starts sooner without what this imports.

        About(self, self.state.tasks).open()

    def _show_palette(self) -> None:
        entries = commands(self._enabled_actions())
        for group, subjects in self.state.contents.subjects.items():
            entries += [
                PaletteEntry(s.label, group, call=partial(self.tabs.open, s)) for s in subjects
            ]
        for name in self.state.servers.connections:
            choices = self.connection_actions.choices(name).items()
            entries += [
                PaletteEntry(f"{name}: {text}", "Connections", call=c) for text, c in choices
            ]
        recent = self.workspaces.recent()
        entries += [PaletteEntry(name, "Workspaces", call=call) for name, call in recent.items()]
        Palette(self, "Command palette", entries).open()

    def _refresh(self) -> None:
        self.state.contents.refresh()
        self.browser.folders.refresh()
        for server in self.state.servers.sessions.values():
            server.refresh()
        if self.tabs.current:
            self.tabs.current.refresh()
