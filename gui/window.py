"""One window shows one workspace."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMargins, QPoint, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar, QPlainTextEdit, QStackedWidget, QWidget

from mapfold.core.mapreduce.job import Job
from mapfold.core.workspace import Workspace
from mapfold.gui import theme
from mapfold.gui.actions import COLLECTION_MENU, JOB_MENU, THEMES, Action, Actions
from mapfold.gui.browser.panel import Browser
from mapfold.gui.catalog import Catalog
from mapfold.gui.collection.tab import CollectionTab
from mapfold.gui.documents.sources import Namespace
from mapfold.gui.editing import editing_offers
from mapfold.gui.job.files import JobFile, open_job_file
from mapfold.gui.job.tab import NEW_JOB, JobTab
from mapfold.gui.samples import FIRST_JOB, add_samples
from mapfold.gui.tabs import Subject, Tab, Tabs
from mapfold.gui.transfer.exports import Exports
from mapfold.gui.transfer.imports import Imports
from mapfold.gui.transfer.queue import TransferQueue
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.banner import Banner, Remedy
from mapfold.gui.widgets.layout import column, splitter
from mapfold.gui.widgets.placeholder import Placeholder

_MESSAGE_MS = 10_000
_SIZE = QSize(1280, 800)
_FRAME = QMargins(4, 32, 4, 4)


class Window(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.catalog = Catalog(workspace, self)
        self.commands = Actions(self)
        self.browser = Browser(self.catalog)
        self.tabs = Tabs()
        self.banner = Banner()
        self.transfers = TransferQueue(self.catalog.tasks)
        self.imports = Imports(self.catalog, self.transfers, self)
        self.exports = Exports(self.transfers, self)
        self._lay_out()
        self.setWindowTitle(f"{workspace.path.name} – mapfold")
        self.setAcceptDrops(True)
        self._take_size()

        self.browser.chosen.connect(self.open)
        self.browser.menu_requested.connect(self._show_menu)
        self.tabs.changed.connect(self._follow_tabs)
        self.catalog.failed.connect(self.banner.show_error)
        self.imports.failed.connect(self.banner.show_error)
        self.exports.failed.connect(self.banner.show_error)
        self.transfers.finished.connect(self._report)
        self.imports.imported.connect(self._show_imported)
        theme.application().focusChanged.connect(self._follow_focus)
        self._follow_tabs()
        self.catalog.refresh()

    def open(self, subject: Subject) -> Tab:
        """Show a collection or a saved job, in the tab that has it or in a new one."""
        if tab := self.tabs.find_subject(subject):
            self.tabs.setCurrentWidget(tab)
            return tab
        if isinstance(subject, str):
            return self._add_job(self.catalog.jobs[subject], subject)
        tab = CollectionTab(self.catalog, subject)
        self.tabs.add(tab)
        return tab

    def _show_imported(self, namespace: Namespace) -> None:
        if not isinstance(self.focusWidget(), QPlainTextEdit):  # Somebody may be typing.
            self.open(namespace)

    def new_job(self) -> JobTab:
        """Start a job on the collection in view, with its query."""
        tab, job = self.tabs.current, NEW_JOB
        source = next(iter(self.catalog.collections), None)
        if isinstance(tab, CollectionTab):
            source, job = tab.namespace, replace(job, query=tab.query.text())
        if source:
            job = replace(job, database=source.database, collection=source.collection)
        return self._add_job(job, None)

    def open_scripts(self, paths: list[Path]) -> None:
        for path in paths:
            self.catalog.tasks.start(
                partial(open_job_file, path),
                lambda opened: self._add_job(*opened),
                self.banner.show_error,
            )

    def add_samples(self) -> None:
        self.catalog.change(
            partial(add_samples, self.catalog.workspace), lambda: self.open(FIRST_JOB)
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if unsaved := next((tab for tab in self.tabs.all if tab.modified), None):
            event.ignore()
            self.tabs.close_tab(unsaved, then=self.close)
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.catalog.tasks.close()
        self.imports.close()
        for tab in self.tabs.all:
            self.tabs.discard(tab)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # The command line may have changed the workspace while another window was in front.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.catalog.refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.open_scripts([path for path in paths if path.suffix == ".js"])
        self.imports.add_files([path for path in paths if path.suffix != ".js"])

    def _lay_out(self) -> None:
        welcome = Placeholder(
            "Nothing is open",
            "Pick a collection or a job on the left, or drop a JSON, CSV or Excel file here.",
            *(self.commands[name] for name in (Action.IMPORT, Action.NEW_JOB, Action.ADD_SAMPLES)),
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(welcome)
        self._pages.addWidget(self.tabs)
        main = QWidget()
        main.setLayout(column(self.banner, self._pages, grow=self._pages))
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

    def _add_job(self, job: Job, place: str | JobFile | None) -> JobTab:
        tab = JobTab(self.catalog, job, place)
        tab.home.duplicated.connect(self.open)
        self.tabs.add(tab)
        return tab

    def _follow_tabs(self) -> None:
        tab = self.tabs.current
        self._pages.setCurrentIndex(0 if tab is None else 1)
        self.browser.highlight(tab.subject if tab else None)
        self._offer()

    def _follow_focus(self, before: QWidget | None, now: QWidget | None) -> None:
        if not isinstance(now, QMenuBar | QMenu):
            self._offer()

    def _offer(self) -> None:
        offers: dict[Action, Callable[[], object]] = {
            Action.NEW_JOB: self.new_job,
            Action.OPEN_SCRIPT: partial(
                dialogs.ask_files, self, "Open job file", "Jobs (*.js)", self.open_scripts
            ),
            **self.imports.offers(),
            Action.FILTER: self.browser.filter.setFocus,
            Action.REFRESH: self._refresh,
            Action.ADD_SAMPLES: self.add_samples,
            Action.QUIT: self.close,
            **{action: partial(theme.choose, name) for action, name in THEMES.items()},
            **editing_offers(self.focusWidget()),
        }
        if tab := self.tabs.current:
            offers |= {Action.CLOSE_TAB: partial(self.tabs.close_tab, tab), **tab.offers()}
            offers |= self.exports.offers(tab)
        self.commands.offer(offers)

    def _refresh(self) -> None:
        self.catalog.refresh()
        if isinstance(tab := self.tabs.current, CollectionTab):
            tab.search()

    def _show_menu(self, subject: Subject, position: QPoint) -> None:
        self.open(subject)
        menu = self.commands.menu(COLLECTION_MENU if isinstance(subject, Namespace) else JOB_MENU)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(position)

    def _report(self, summary: str, notes: list[str], remedy: Remedy | None) -> None:
        self.statusBar().showMessage(summary, _MESSAGE_MS)
        if notes:
            self.banner.show_note("\n".join([f"{summary}.", *notes]), remedy)
