"""Joins the sidebar to the tabs: what its lines open, their menus, and the way back to them."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint

from mapfold.core.jobs.history import Run
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import COLLECTION_MENU, JOB_MENU, Action, Handlers
from mapfold.gui.browser.nodes import Target
from mapfold.gui.browser.panel import Browser
from mapfold.gui.frame import WindowLayout
from mapfold.gui.session.opener import Opener
from mapfold.gui.state.contents import Subject
from mapfold.gui.tabs.collection.saved_queries import fits_collection_tab, query_menu
from mapfold.gui.tabs.opening import open_saved_script, open_scripts
from mapfold.gui.tabs.script.library import move_jobs
from mapfold.gui.tabs.tab_widget import Tabs
from mapfold.gui.transfer.exports import Exports
from mapfold.gui.widgets import file_dialogs


class SidebarActions(QObject):
    def __init__(
        self, browser: Browser, tabs: Tabs, frame: WindowLayout, opener: Opener, exports: Exports
    ) -> None:
        super().__init__(browser)
        self._browser, self._tabs, self._frame = browser, tabs, frame
        self._opener, self._exports = opener, exports
        browser.chosen.connect(self._open_chosen)
        browser.move_requested.connect(partial(move_jobs, tabs.state))
        browser.menu_requested.connect(self._show_menu)

    def enabled_actions(self) -> Handlers:
        ask = partial(
            file_dialogs.ask_folder, self._frame.window(), "Open folder", self._open_folders
        )
        return {Action.FILTER: self._filter_sidebar, Action.OPEN_FOLDER: ask}

    def _open_chosen(self, chosen: Target, keep: bool) -> None:
        if isinstance(chosen, Path):
            self._tabs.visit_file(chosen, partial(open_scripts, self._tabs, [chosen]), keep=keep)
        elif isinstance(chosen, Run):
            self._tabs.visit(partial(self._opener.reopen, chosen), keep=keep)
        else:
            self._tabs.visit(partial(self._tabs.open, chosen), keep=keep)

    def _open_folders(self, folders: list[Path]) -> None:
        self._frame.show_sidebar()
        for folder in folders:
            self._browser.open_folder(folder)

    def reveal_tab(self) -> None:
        if (tab := self._tabs.current) and (target := tab.subject or tab.path):
            self._frame.show_sidebar()
            self._browser.reveal(target)

    def reveal_server(self, name: str) -> None:
        self._frame.show_sidebar()
        self._browser.reveal_server(name)

    def _filter_sidebar(self) -> None:
        self._frame.show_sidebar()
        self._browser.filter.setFocus()
        self._browser.filter.selectAll()

    def _show_menu(self, subject: Subject, position: QPoint) -> None:
        tabs = self._tabs
        if isinstance(subject, Namespace):
            self._open_chosen(subject, False)
            menu = tabs.state.actions.menu(
                COLLECTION_MENU, self._exports.collection_actions(subject)
            )
        elif fits_collection_tab(tabs, subject) and not tabs.find_subject(subject):
            menu = query_menu(tabs, subject, partial(open_saved_script, tabs, subject))
        else:
            self._open_chosen(subject, False)
            menu = tabs.state.actions.menu(JOB_MENU)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(position)
