"""The row above the tabs: their captions, their menu, and the list of them all."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMargins, QPoint, Signal
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QToolButton, QWidget

from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_strip import STRIP_HEIGHT
from mapfold.gui.tabs.tab_widget import Tabs
from mapfold.gui.widgets.buttons import menu_button, tool_button
from mapfold.gui.widgets.layout import Item, row
from mapfold.gui.widgets.popup import context_menu
from mapfold.gui.widgets.text import without_mnemonic

_MENU = (
    *(Action.CLOSE_TAB, Action.CLOSE_OTHER_TABS, Action.CLOSE_TABS_TO_RIGHT, Action.CLOSE_ALL_TABS),
    *(None, Action.KEEP_TAB, Action.REVEAL_TAB, Action.COPY_TAB_NAME),
)


class TabRow(QFrame):
    reveal_requested = Signal()  # For the current tab.

    def __init__(self, tabs: Tabs, *extras: QWidget) -> None:
        """`extras` go at the right."""
        super().__init__()
        self._tabs, strip, actions = tabs, tabs.strip, tabs.state.actions
        sidebar, console = QToolButton(), tool_button()
        sidebar.setDefaultAction(actions[Action.SIDEBAR])
        console.setDefaultAction(actions[Action.CONSOLE])
        self.overflow = menu_button("List the tabs", "chevron-down", self._list_tabs)
        captions, inset = row(strip, None, gap=0), QMargins(6, 0, 6, 0)
        parts: list[Item] = [sidebar, captions, self.overflow, *extras, console]
        self.setLayout(row(*parts, grow=captions, gap=4, inset=inset))
        self.setFixedHeight(STRIP_HEIGHT)

        strip.customContextMenuRequested.connect(self._show_menu)
        strip.tabBarDoubleClicked.connect(self._keep)
        tabs.changed.connect(lambda: self.overflow.setEnabled(bool(tabs.all)))

    def enabled_actions(self) -> Handlers:
        if not (tab := self._tabs.current):
            return {}
        return {**self._actions_on(tab), Action.LIST_TABS: self.overflow.showMenu}

    def _actions_on(self, tab: Tab) -> Handlers:
        if tab not in (tabs := self._tabs.all):  # It is being closed.
            return {}
        groups = {
            Action.CLOSE_OTHER_TABS: [other for other in tabs if other is not tab],
            Action.CLOSE_TABS_TO_RIGHT: tabs[tabs.index(tab) + 1 :],
            Action.CLOSE_ALL_TABS: tabs,
        }
        handlers: dict[Action, Callable[[], object]] = {
            action: partial(self._tabs.close_tabs, group)
            for action, group in groups.items()
            if group
        }
        name = str(tab.path or tab.title)
        handlers[Action.COPY_TAB_NAME] = partial(QApplication.clipboard().setText, name)
        if tab is self._tabs.preview:
            handlers[Action.KEEP_TAB] = partial(self._tabs.keep, tab)
        if tab.subject or tab.path:
            handlers[Action.REVEAL_TAB] = partial(self._reveal, tab)
        return handlers

    def _reveal(self, tab: Tab) -> None:
        self._tabs.setCurrentWidget(tab)
        self.reveal_requested.emit()

    def _keep(self, index: int) -> None:
        if index >= 0:
            self._tabs.keep(self._tabs.all[index])

    def _show_menu(self, position: QPoint) -> None:
        if (index := self._tabs.strip.tabAt(position)) < 0:
            return
        tab, menu = self._tabs.all[index], context_menu(self)
        close = partial(self._tabs.close_tab, tab)
        handlers: Handlers = {**self._actions_on(tab), Action.CLOSE_TAB: close}
        for action in _MENU:
            if action is None:
                menu.addSeparator()
            elif action in handlers:
                menu.addAction(action.value.text, handlers[action])
            else:
                menu.addAction(action.value.text).setEnabled(False)
        menu.popup(self._tabs.strip.mapToGlobal(position))

    def _list_tabs(self, menu: QMenu) -> None:
        for index, tab in enumerate(self._tabs.all):
            caption = self._tabs.strip.caption(index)
            title = without_mnemonic(shortened(tab.title, 60)) + (" •" if tab.modified else "")
            entry = menu.addAction(theme.icon(caption.icon_name, caption.tint), title)
            entry.triggered.connect(partial(self._show, tab))
            if tab is self._tabs.current:
                menu.setDefaultAction(entry)
                menu.setActiveAction(entry)

    def _show(self, tab: Tab, _: bool = False) -> None:
        self._tabs.visit(partial(self._tabs.setCurrentWidget, tab), keep=True)
