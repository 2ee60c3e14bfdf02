"""What every kind of tab offers to the window."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec import Struct
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.connections import Connection
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Handlers
from mapfold.gui.connections.bar import ServerBar
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Subject
from mapfold.gui.state.window_state import WindowState


class DraftSummary(Struct, frozen=True):
    """What the window shows of a tab that it has not made yet. The fields are those of `Tab`."""

    title: str
    icon_name: str
    subject: Subject | None = None
    path: Path | None = None
    connection: str = ""
    modified: bool = False


@dataclass(frozen=True)
class Draft:
    """All that it takes to open a tab again, as JSON can hold it. Each kind adds its fields."""

    kind: ClassVar[str]
    is_current: bool

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)

    def summary(self) -> DraftSummary | None:
        """With one, the tab is made when it is first shown. Without, as the window opens."""
        return None

    def with_script(self, rewrite: Callable[[str, Script], str]) -> Self:
        """This draft after `Tab.rewrite_script`."""
        return self


class Tab(QWidget):
    """A page of the window. With `Tabs.holder` as its parent, Qt styles it only once."""

    changed = Signal()  # Its title, subject or enabled actions.
    used = Signal()  # The user has worked in it, so it is no longer a preview.
    removed = Signal()  # What it shows is gone.
    replaced = TypedSignal[Draft]()  # This draft is to be opened in its place.
    script_requested = TypedSignal[Script, str]()  # It is to be opened, unsaved, under this title.

    icon_name = ""
    keeps_changes = False  # Whether its draft holds all that is unsaved.
    is_transient = False  # Whether it has no draft, and so ends with the window.
    view: DocumentView | None = None

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.state = state
        self.server_bar = ServerBar(state, self)
        self._settings: Connection | None = None
        state.servers.changed.connect(self._follow_settings)
        self.changed.connect(self._show_connection)

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def subject(self) -> Subject | None:
        """Its entry in the browser, if it has one."""
        raise NotImplementedError

    @property
    def path(self) -> Path | None:
        """The file that it shows, if any."""
        return None

    @property
    def source(self) -> Namespace | None:
        """The collection that it reads."""
        raise NotImplementedError

    @property
    def connection(self) -> str:
        return self.source.connection if self.source else ""

    @property
    def query_text(self) -> str:
        """The query that a new job or a copy starts from."""
        return ""

    @property
    def exported_view(self) -> DocumentView | None:
        """The rows that Export writes. Without any, it writes the collection in `subject`."""
        return self.view

    @property
    def modified(self) -> bool:
        return False

    def draft(self, is_current: bool) -> Draft:
        raise NotImplementedError

    def refresh(self) -> None:
        """Read again whatever another program may have changed."""

    def rename_connection(self, old: str, new: str) -> None:
        """Follow the new name, unless its saved job does."""

    def rewrite_script(self, rewrite: Callable[[str, Script], str]) -> None:
        """Replace its script's text, if it has one. `rewrite` also gets the job's author."""

    def enabled_actions(self) -> Handlers:
        return self.view.enabled_actions() if self.view and self.view.isVisible() else {}

    def confirm_close(self, then: Callable[[], object]) -> None:
        """Call `then` once closing would lose nothing that the user wants."""
        then()

    def release(self) -> None:
        """Close its cursors, before it is deleted."""
        if self.view:
            self.view.model.release()

    def refresh_if_on(self, name: str) -> None:
        """For `Servers.opened`, after which its cursors are gone."""
        if name == self.connection:
            self.refresh()

    def _show_connection(self) -> None:
        self.server_bar.set_connection(self.connection)

    def _follow_settings(self) -> None:
        if (settings := self.state.servers.connections.get(self.connection)) != self._settings:
            self._settings = settings
            self.changed.emit()
