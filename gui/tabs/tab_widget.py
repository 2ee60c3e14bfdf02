"""The window's tabs, each opened and restored through its kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.connections.marks import colour_of
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Subject
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.dormant import DormantTab
from mapfold.gui.tabs.tab import Draft, Tab
from mapfold.gui.tabs.tab_strip import TabStrip
from mapfold.gui.widgets.layout import column

S = TypeVar("S", bound=Subject)
D = TypeVar("D", bound=Draft)


class TabKind(Struct, Generic[S, D], frozen=True):
    """How to add a tab for one type of subject, and for one type of draft.

    `restore` gives None if there is nothing left to show, or if the tab comes later. A subject goes
    to the first kind of its type that `claims` it.
    """

    subject: type[S]
    open: Callable[[Tabs, S], Tab]
    draft: type[D]
    restore: Callable[[Tabs, D], Tab | None]
    claims: Callable[[Tabs, S], bool] = lambda tabs, subject: True


class Tabs(QWidget):
    """The open tabs, at most one for each subject. The window places their `strip`.

    At most one is the `preview`, which the next preview replaces. Any but the current one may be
    a `DormantTab`.
    """

    changed = Signal()
    script_requested = TypedSignal[Script, str]()  # By any tab.

    def __init__(self, state: WindowState, kinds: Sequence[TabKind[Any, Any]]) -> None:
        super().__init__()
        self.state = state
        self.strip, self.holder = TabStrip(), QStackedWidget()
        self.current: Tab | None = None
        self.preview: Tab | None = None
        self._kinds = kinds
        self._restorers = {kind.draft: kind.restore for kind in kinds}
        self._tabs: list[Tab] = []
        self._outgoing: list[Tab] = []  # The next tab that is added takes the place of the last.
        self._is_previewing = False
        self._previewed_files: set[Path] = set()  # Their tabs come once they have been read.
        self._blank = QWidget()
        self.holder.addWidget(self._blank)
        self.setLayout(column(self.holder))

        self.strip.currentChanged.connect(self._follow_strip)
        self.strip.tabMoved.connect(lambda old, new: self._tabs.insert(new, self._tabs.pop(old)))
        self.strip.tabCloseRequested.connect(lambda index: self.close_tab(self._tabs[index]))
        state.contents.changed.connect(lambda: self._restore_dormant(lambda tab: tab.is_outdated))
        # Any tab but a collection's own may have code that names the renamed collection.
        state.changes.renamed.connect(
            lambda *_: self._restore_dormant(lambda tab: not isinstance(tab.subject, Namespace))
        )

    @property
    def all(self) -> list[Tab]:
        """Without one that is being replaced, whose subject and title its successor takes."""
        return [tab for tab in self._tabs if tab not in self._outgoing]

    def set_empty_page(self, page: QWidget) -> None:
        """What shows while there is no tab."""
        self.holder.addWidget(page)
        self._blank = page
        self._follow_strip()

    def enabled_actions(self) -> Handlers:
        if not (tab := self.current):
            return {}
        handlers = {Action.CLOSE_TAB: partial(self.close_tab, tab)}
        if len(self._tabs) > 1:
            handlers[Action.NEXT_TAB] = partial(self._step, 1)
            handlers[Action.PREVIOUS_TAB] = partial(self._step, -1)
        own = tab.enabled_actions()
        if tab is self.preview:
            own = {action: partial(self._keep_and, tab, call) for action, call in own.items()}
        return combined(handlers, own)

    def find_subject(self, subject: Subject | Path) -> Tab | None:
        """The tab of a subject or a file, which is made if it was dormant."""
        self._restore_dormant(lambda tab: subject in (tab.subject, tab.path))
        return next((tab for tab in self.all if subject in (tab.subject, tab.path)), None)

    def setCurrentWidget(self, tab: Tab) -> None:
        if not self._outgoing and tab in self._tabs:
            self.strip.setCurrentIndex(self._tabs.index(tab))
            self._follow_strip()

    def open(self, subject: Subject) -> Tab:
        """Show the tab that has the subject, or a new one."""
        kinds = (k for k in self._kinds if k.subject is type(subject) and k.claims(self, subject))
        tab = self.find_subject(subject) or next(kinds).open(self, subject)
        self.setCurrentWidget(tab)
        return tab

    def visit(self, open: Callable[[], object], *, keep: bool) -> None:
        """Call `open`, which shows a tab. A new one is the preview, unless it is to be kept."""
        self._is_previewing = not keep
        try:
            open()
        finally:
            self._is_previewing = False
        if keep and self.current:
            self.keep(self.current)
            self.current.setFocus()

    def visit_file(self, path: Path, open: Callable[[], object], *, keep: bool) -> None:
        """As `visit`, where `open` adds its tab once it has read the file."""
        if tab := self.find_subject(path):
            self.visit(partial(self.setCurrentWidget, tab), keep=keep)
        elif keep and path in self._previewed_files:
            self._previewed_files.remove(path)
        else:
            if not keep:
                self._previewed_files.add(path)
            open()

    def keep(self, tab: Tab) -> None:
        """Make it an ordinary tab, if it is the preview."""
        if tab is self.preview:
            self.preview = None
            self._retitle(tab)

    def restore(self, draft: Draft) -> Tab | None:
        return self._restorers[type(draft)](self, draft)

    def restore_all(self, drafts: Sequence[Draft]) -> None:
        """Only the tab in front is made now, and those whose drafts have no summary."""
        front = self.current
        for draft in drafts:
            self._insert(dormant := DormantTab(self.state, draft, self.holder))
            is_due = not draft.summary() or dormant.is_outdated or self._is_repeated(dormant)
            tab = self._replace(dormant, draft) if is_due else dormant
            if draft.is_current:
                front = front or tab
        if front:
            self.setCurrentWidget(front)
        self._follow_strip()
        if self.current:
            self.current.setFocus()

    def drafts(self) -> list[Draft]:
        return [tab.draft(tab is self.current) for tab in self._tabs if not tab.is_transient]

    def rename_connection(self, old: str, new: str) -> None:
        self._restore_dormant(lambda tab: tab.connection == old)
        for tab in self.all:
            tab.rename_connection(old, new)

    def add(self, tab: Tab) -> None:
        tab.removed.connect(lambda: self.discard(tab))
        tab.replaced.connect(partial(self._replace, tab))
        tab.script_requested.connect(self.script_requested)
        tab.used.connect(lambda: self.keep(tab))
        tab.server_bar.set_connection(tab.connection)
        if self._outgoing and self._outgoing[-1] in self._tabs:
            self._insert(tab, self._outgoing[-1])
        elif self._is_previewing or tab.path in self._previewed_files:
            self._previewed_files -= {tab.path}
            former, self.preview = self.preview, tab
            is_reused = former is not None and not former.modified
            self._insert(tab, former if is_reused else None)
            self.setCurrentWidget(tab)
        else:
            self._insert(tab)
            self.setCurrentWidget(tab)
            tab.setFocus()

    def close_tab(self, tab: Tab, then: Callable[[], object] = lambda: None) -> None:
        def close(closed: Tab) -> None:
            self.discard(closed)
            then()

        if tab.modified and isinstance(tab, DormantTab):
            tab = self._replace(tab, tab.draft(False)) or tab
        if tab.modified:
            self.setCurrentWidget(tab)
        tab.confirm_close(partial(close, tab))

    def close_tabs(self, tabs: Sequence[Tab]) -> None:
        """Stops where the user cancels. The current one goes last, so that no other is made."""
        if left := [tab for tab in tabs if tab in self._tabs]:
            first, *rest = sorted(left, key=lambda tab: (tab is self.current, tab.modified))
            self.close_tab(first, partial(self.close_tabs, rest))

    def discard(self, tab: Tab) -> None:
        if tab in self._tabs:
            index = self._tabs.index(tab)
            del self._tabs[index]
            with QSignalBlocker(self.strip):
                self.strip.removeTab(index)
            if tab is self.current:
                self._follow_strip()
            self._release(tab)
            self.changed.emit()

    def discard_all(self) -> None:
        for tab in sorted(self._tabs, key=lambda tab: tab is self.current):
            self.discard(tab)

    def _insert(self, tab: Tab, instead_of: Tab | None = None) -> None:
        self.holder.addWidget(tab)
        tab.changed.connect(lambda: self._retitle(tab))
        if instead_of:
            self._tabs[self._tabs.index(instead_of)] = tab
            if instead_of is self.current:
                self.current = tab
                self.holder.setCurrentWidget(tab)
            self._release(instead_of)
        else:
            self._tabs.append(tab)
            with QSignalBlocker(self.strip):
                self.strip.insert(self.strip.count())
        self._retitle(tab)

    def _release(self, tab: Tab) -> None:
        if tab is self.preview:
            self.preview = None
        self.holder.removeWidget(tab)
        tab.release()
        tab.deleteLater()

    def _replace(self, tab: Tab, draft: Draft) -> Tab | None:
        """Restore the draft in the tab's place, without bringing it to the front."""
        if tab not in self._tabs:
            return None
        self._outgoing.append(tab)
        try:
            restored = self.restore(draft)
        finally:
            self._outgoing.pop()
        self.discard(tab)
        return restored

    def _restore_dormant(self, is_wanted: Callable[[DormantTab], bool]) -> None:
        for tab in self.all:
            if isinstance(tab, DormantTab) and is_wanted(tab):
                self._replace(tab, tab.draft(False))

    def _is_repeated(self, tab: Tab) -> bool:
        """Two windows that are gone may each have left a draft of one subject."""
        subjects = [other.subject for other in self._tabs]
        return tab.subject is not None and subjects.count(tab.subject) > 1

    def _follow_strip(self) -> None:
        tab = self._tabs[self.strip.currentIndex()] if self._tabs else None
        if isinstance(tab, DormantTab):
            self._replace(tab, tab.draft(False))
            self._follow_strip()
        else:
            self.current = tab
            self.holder.setCurrentWidget(tab or self._blank)
            self.changed.emit()

    def _step(self, distance: int) -> None:
        self.strip.setCurrentIndex((self.strip.currentIndex() + distance) % len(self._tabs))

    def _keep_and(self, tab: Tab, call: Callable[[], object]) -> None:
        self.keep(tab)
        call()

    def _retitle(self, tab: Tab) -> None:
        if tab not in self._tabs:
            return
        if (is_modified := tab.modified) and tab is self.preview:
            self.preview = None
        icon = tab.icon_name, colour_of(self.state.servers.connections.get(tab.connection))
        self.strip.describe(
            self._tabs.index(tab),
            tab.title,
            icon,
            is_modified=is_modified,
            is_preview=tab is self.preview,
        )
        if tab is self.current:
            self.changed.emit()
