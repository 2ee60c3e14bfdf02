"""Finding a command by name: the command palette, and the list of shortcuts."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import Struct
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers, menu_title
from mapfold.gui.keys import key_text
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.layout import GAP, INSET, column
from mapfold.gui.widgets.text import RIGHT, label

_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class PaletteEntry(Struct, frozen=True):
    text: str
    group: str
    keys: str = ""
    call: Callable[[], object] | None = None


_WIDGET_KEYS = (
    PaletteEntry("Indent, outdent", "Editor", f"{key_text('Tab')}, {key_text('Shift+Tab')}"),
    PaletteEntry("Complete a name", "Editor", key_text("Ctrl+Space")),
    PaletteEntry("Leave the editor", "Editor", key_text("Esc")),
)


def commands(handlers: Handlers) -> list[PaletteEntry]:
    offered = (action for action in Action if action in handlers and action is not Action.PALETTE)
    return [_entry(action, handlers[action]) for action in offered]


def shortcuts() -> list[PaletteEntry]:
    return [*(_entry(action) for action in Action if action.value.keys), *_WIDGET_KEYS]


def _entry(action: Action, call: Callable[[], object] | None = None) -> PaletteEntry:
    native = QKeySequence.SequenceFormat.NativeText
    keys = ", ".join(QKeySequence(keys).toString(native) for keys in action.value.keys[:2])
    return PaletteEntry(action.value.text.replace("&", ""), menu_title(action), keys, call)


class Palette(Dialog):
    """A list that narrows as the user types. Enter or a click runs an entry that has a call."""

    def __init__(self, window: QWidget, title: str, entries: Iterable[PaletteEntry]) -> None:
        super().__init__(window, title)
        self._window = window
        self._entries = list(entries)
        self._matches: list[PaletteEntry] = []
        self.search = QLineEdit(placeholderText="Type to search")
        self.search.setAccessibleName("Search")
        self.search.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.lines = QTreeWidget(columnCount=3)
        self.lines.setAccessibleName(title)
        self.lines.setHeaderHidden(True)
        self.lines.setIndentation(0)
        self.lines.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        header = self.lines.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._nothing = label("Nothing matches. Try fewer words.", "muted")
        layout = column(
            self.search, self._nothing, self.lines, grow=self.lines, gap=GAP, inset=INSET
        )
        self.setLayout(layout)
        self.resize(600, 480)

        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._run)
        self.lines.itemClicked.connect(self._run)
        self._narrow("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _MOVES:
            super().keyPressEvent(event)
        else:
            self.lines.keyPressEvent(event)

    def _narrow(self, text: str) -> None:
        wanted = text.strip().casefold()

        def matches(entry: PaletteEntry) -> bool:
            shown = f"{entry.text} {entry.group} {entry.keys}".casefold()
            return all(word in shown for word in wanted.split())

        def rank(entry: PaletteEntry) -> tuple[bool, bool]:
            name = entry.text.casefold()
            return name != wanted, not name.startswith(wanted)

        self._matches = sorted(filter(matches, self._entries), key=rank)
        self.lines.clear()
        for entry in self._matches:
            item = QTreeWidgetItem(self.lines, [entry.text, entry.group, entry.keys])
            item.setForeground(1, theme.colour("muted"))
            item.setTextAlignment(2, RIGHT)
        self.lines.setCurrentIndex(self.lines.model().index(0, 0))
        self._nothing.setVisible(not self._matches)

    def _run(self) -> None:
        if self._matches and (call := self._matches[self.lines.currentIndex().row()].call):
            self.accept()
            QTimer.singleShot(0, self._window, call)  # Once the window has the focus again.
