"""One window shows one workspace."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMargins, QPoint, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QStackedWidget,
    QWidget,
)

from mapfold.core.namespace import Namespace
from mapfold.core.workspace import Run, Workspace
from mapfold.gui import theme
from mapfold.gui.actions import COLLECTION_MENU, JOB_MENU, THEMES, Action, Actions, Offers
from mapfold.gui.browser.panel import Browser
from mapfold.gui.connections.desk import Desk
from mapfold.gui.console.panel import Console
from mapfold.gui.edit_menu import EditMenu
from mapfold.gui.serving import Serving
from mapfold.gui.session.keeper import Keeper
from mapfold.gui.session.opener import Opener
from mapfold.gui.session.palette import Entry, Palette, commands, shortcuts
from mapfold.gui.session.recent import WorkspaceChooser
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.tabs.collection.tab import CollectionTab
from mapfold.gui.tabs.job.renaming import RenameFollower
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.tab import Subject, Tabs
from mapfold.gui.transfer.copies import open_copy_dialog
from mapfold.gui.transfer.exports import Exports
from mapfold.gui.transfer.imports import Imports
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.upkeep import Upkeep
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.banner import Banner, Remedy
from mapfold.gui.widgets.layout import column, splitter
from mapfold.gui.widgets.placeholder import Placeholder

_MESSAGE_MS = 10_000
_FIRST_STEPS = (Action.IMPORT, Action.BUILD_JOB, Action.NEW_JOB, Action.ADD_SAMPLES)
_SIZE = QSize(1280, 800)
_FRAME = QMargins(4, 32, 4, 4)


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.catalog = Catalog(workspace, self)
        self.commands = Actions(self, self._offer)
        self.desk = Desk(self.catalog, self)
        self.browser = Browser(self.catalog)
        self.tabs = Tabs()
        self.banner = Banner()
        self.console = Console(self.catalog, self.commands)
        self.serving = Serving(self.catalog, self.commands)
        self.transfers = TransferQueue(self.catalog)
        self.imports = Imports(self.catalog, self.transfers, self)
        self.exports = Exports(self.catalog, self.transfers, self)
        self.upkeep = Upkeep(self.catalog, self.transfers, self.console, self.banner, self)
        self.opener = Opener(self.catalog, self.tabs)
        self.keeper = Keeper(self.catalog, self.tabs, self.opener)
        self.workspaces = WorkspaceChooser(self, workspace.path, self.commands.recent)
        self._editing = EditMenu(self, self._data_changed_at)
        self._renames = RenameFollower(self.catalog, self.tabs)
        self._is_closed = self._may_cancel = False
        self._lay_out()
        mark = " (read-only)" if workspace.is_read_only else ""
        self.setWindowTitle(f"{workspace.path.name}{mark} – mapfold")
        self.setAcceptDrops(True)
        self._take_size()

        self.browser.chosen.connect(self._open_chosen)
        self.browser.menu_requested.connect(self._show_menu)
        self.browser.connection_menu_requested.connect(self.desk.show_menu)
        self.browser.servers.edit_requested.connect(self.desk.edit)
        self.desk.renamed.connect(self.keeper.follow_connection)
        self.desk.renamed.connect(self.console.follow_connection)
        self.tabs.changed.connect(self._follow_tabs)
        self.catalog.changed.connect(self._offer)
        self.catalog.undo.changed.connect(self._offer)
        self.catalog.undo.reported.connect(lambda summary: self._report(summary, [], None))
        self.catalog.undo.refused.connect(self.banner.show_note)
        self.catalog.undo.turned.connect(self._reveal_undone)
        self.console.changed.connect(self._offer)
        self.console.job_chosen.connect(lambda job: self.opener.add_job(job, None))
        self.serving.reported.connect(lambda summary: self._report(summary, [], None))
        parts = (
            self.serving,
            self.catalog,
            self.imports,
            self.exports,
            self.opener,
            self.keeper,
            self.workspaces,
        )
        for part in parts:
            part.failed.connect(self.banner.show_error)
        self.transfers.finished.connect(self._report)
        self.imports.imported.connect(self._show_imported)
        theme.application().focusChanged.connect(self._follow_focus)
        self._follow_tabs()
        self.catalog.refresh(self.keeper.restore)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        are_kept = self.keeper.keep_now()
        for tab in self.tabs.all:
            if tab.modified and not (tab.has_draft and are_kept):
                event.ignore()
                self.tabs.close_tab(tab, then=self.close)
                return
        if self.catalog.is_performing and not self._may_cancel:
            event.ignore()
            question = "An import, export, run or change has not finished. Stop it and close?"
            dialogs.ask(self, question, {"Stop and close": self.stop_and_close}, is_safe=False)
            return
        self._is_closed = True
        QSettings().setValue("geometry", self.saveGeometry())
        self.keeper.close()
        self.desk.close()
        self.catalog.close()
        self.console.end()
        self.serving.end()
        self.imports.close()
        for tab in self.tabs.all:
            self.tabs.discard(tab)
        self.closed.emit()

    def stop_and_close(self) -> None:
        self._may_cancel = True
        self.close()
        self._may_cancel = False

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # The command line may have changed the workspace while another window was in front.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.catalog.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.commands.fit(self.width())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.opener.open_scripts([path for path in paths if path.suffix == ".js"])
        self.workspaces.open_all([path for path in paths if path.suffix == ".mapfold"])
        self.imports.add_files([path for path in paths if path.suffix not in (".js", ".mapfold")])

    def _lay_out(self) -> None:
        welcome = Placeholder(
            "Nothing is open",
            "Pick a collection or a job on the left, or drop a JSON, CSV or Excel file here.",
            *(self.commands[name] for name in _FIRST_STEPS),
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(welcome)
        self._pages.addWidget(self.tabs)
        main = QWidget()
        work = splitter(Qt.Orientation.Vertical, (self._pages, 3), (self.console, 2))
        main.setLayout(column(self.serving, self.banner, work, grow=work))
        sides = splitter(Qt.Orientation.Horizontal, (self.browser, 9), (main, 40))
        self.setCentralWidget(sides)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(self.transfers)

    def _take_size(self) -> None:
        # Qt cannot know the title bar's size before the window shows, so leave room for any.
        room = self.screen().availableGeometry().marginsRemoved(_FRAME).size()
        self.resize(_SIZE.boundedTo(room))
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)

    def _open_chosen(self, chosen: Subject | Run) -> None:
        if isinstance(chosen, Run):
            self.opener.reopen(chosen)
        else:
            self.opener.open(chosen)

    def _show_imported(self, namespace: Namespace) -> None:
        if not isinstance(self.focusWidget(), QPlainTextEdit):  # Somebody may be typing.
            self.opener.open(namespace)

    def _follow_tabs(self) -> None:
        tab = self.tabs.current
        self._pages.setCurrentIndex(0 if tab is None else 1)
        self.browser.highlight(tab.subject if tab else None)
        self.console.follow_tab(tab.connection if tab else "")
        self._offer()

    def _follow_focus(self, before: QWidget | None, now: QWidget | None) -> None:
        if not isinstance(now, QMenuBar | QMenu):
            self._offer()

    def _offer(self) -> None:
        self.commands.offer(self._offers())
        is_apart = Action.UNDO in self._editing_offers() or self._is_on_server()
        for action, label in zip((Action.UNDO, Action.REDO), self.catalog.undo.labels, strict=True):
            self.commands.name_object(action, "" if is_apart else label)

    def _offers(self) -> Offers:
        tab = self.tabs.current
        return {
            Action.FILTER: self.browser.filter.setFocus,
            Action.REFRESH: self._refresh,
            Action.PALETTE: self._show_palette,
            Action.SHORTCUTS: lambda: Palette(self, "Keyboard shortcuts", shortcuts()).open(),
            Action.ABOUT: self._show_about,
            Action.QUIT: QApplication.closeAllWindows,
            **{action: partial(theme.choose, name) for action, name in THEMES.items()},
            **self.workspaces.offers(),
            **self.opener.offers(),
            **self.desk.offers(),
            **self.imports.offers(),
            **self.upkeep.offers(),
            **({} if self._is_on_server() else self.catalog.undo.offers()),
            **self.serving.offers(),
            **self.console.offers(),
            **self.tabs.offers(),
            **(self.exports.offers(tab) if tab else {}),
            **self._copying_offers(),
            **self._editing_offers(),
        }

    def _copying_offers(self) -> Offers:
        if not isinstance(tab := self.tabs.current, CollectionTab):
            return {}
        return {Action.COPY_TO: lambda: open_copy_dialog(self, tab.namespace, tab.query_text)}

    def _editing_offers(self) -> Offers:
        return self.console.editing_offers() or self._editing.offers()

    def _is_on_server(self) -> bool:
        """Whether the user is working where nothing can be undone."""
        if self.console.conversation and self.console.editing_offers():
            return bool(self.console.conversation.connection)
        return bool(self.tabs.current and self.tabs.current.connection)

    def _data_changed_at(self) -> int:
        return 0 if self._is_on_server() else self.catalog.undo.changed_at

    def _reveal_undone(self, touched: list[Namespace]) -> None:
        tab = self.tabs.current
        is_elsewhere = isinstance(tab, CollectionTab) and tab.namespace not in touched
        present = [namespace for namespace in touched if namespace in self.catalog.collections]
        if present and is_elsewhere and not self.console.editing_offers():
            self.opener.open(present[0])

    def _show_about(self) -> None:
        from mapfold.gui.about import About  # The window starts sooner without what this imports.

        About(self, self.catalog.tasks).open()

    def _show_palette(self) -> None:
        entries = commands(self._offers())
        for group, subjects in (
            ("Collections", self.catalog.collections),
            ("Jobs", self.catalog.jobs),
        ):
            entries += [
                Entry(
                    s if isinstance(s, str) else s.label, group, call=partial(self.opener.open, s)
                )
                for s in subjects
            ]
        for name in self.catalog.connections:
            choices = self.desk.choices(name).items()
            entries += [Entry(f"{name}: {text}", "Connections", call=c) for text, c in choices]
        recent = self.workspaces.recent()
        entries += [Entry(name, "Workspaces", call=call) for name, call in recent.items()]
        Palette(self, "Command palette", entries).open()

    def _refresh(self) -> None:
        self.catalog.refresh()
        for server in self.catalog.servers.values():
            server.refresh()
        if isinstance(tab := self.tabs.current, CollectionTab):
            tab.search()
        elif isinstance(tab, JobTab):
            tab.study.doubted.emit()

    def _show_menu(self, subject: Subject, position: QPoint) -> None:
        self.opener.open(subject)
        if isinstance(subject, Namespace):
            menu = self.commands.menu(COLLECTION_MENU, self.exports.collection_offers(subject))
        else:
            menu = self.commands.menu(JOB_MENU)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(position)

    def _report(self, summary: str, notes: list[str], remedy: Remedy | None) -> None:
        self.statusBar().showMessage(summary, _MESSAGE_MS)
        if notes:
            self.banner.show_note("\n".join([f"{summary}.", *notes]), remedy)
