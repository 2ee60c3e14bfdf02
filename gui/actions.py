"""Everything the user can ask for, declared once. Menus, the toolbar and shortcuts read this."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from mapfold.gui import theme
from mapfold.gui.widgets.text import without_mnemonic

# On macOS, Qt's Ctrl is Command, and Command+H hides the application.
_REPLACE_KEYS = "Ctrl+Alt+F" if sys.platform == "darwin" else "Ctrl+H"


@dataclass(frozen=True)
class Look:
    """`short` is the label on a button, where that differs from the text in a menu."""

    text: str
    icon: str = ""
    keys: tuple[str, ...] = ()
    short: str = ""


class Action(Enum):
    NEW_JOB = Look("&New job", "plus", ("Ctrl+N",))
    BUILD_JOB = Look("&Build a job…", "auto-fix", ("Ctrl+Shift+N",), "Build job")
    NEW_WORKSPACE = Look("New wor&kspace…")
    OPEN_WORKSPACE = Look("Open works&pace…", keys=("Ctrl+Shift+O",))
    OPEN_SCRIPT = Look("&Open job file…", "folder-open-outline", ("Ctrl+O",))
    SAVE = Look("&Save job", "content-save-outline", ("Ctrl+S",), "Save")
    SAVE_SCRIPT = Look("Save job as &file…", keys=("Ctrl+Shift+S",))
    IMPORT = Look("&Import data…", "tray-arrow-down", ("Ctrl+I",), "Import")
    IMPORT_DUMP = Look("Import a mongo&dump folder…")
    IMPORT_PASTED = Look("P&aste as collection…", keys=("Ctrl+Shift+V",))
    EXPORT_CSV = Look("Export as &CSV…", keys=("Ctrl+E",))
    EXPORT_XLSX = Look("Export as E&xcel workbook…")
    EXPORT_JSON = Look("Export as &JSON…")
    EXPORT_JSONL = Look("Export as JSON &Lines…")
    EXPORT_BSON = Look("Export as &BSON…")
    EXPORT_SELECTION = Look("Export selected &rows…", keys=("Ctrl+Shift+E",))
    NEW_CONNECTION = Look("N&ew connection…", "database-plus-outline", short="Connect to a server")
    SERVE = Look("Ser&ve this workspace", "lan-connect", short="Serve")
    BACK_UP = Look("Back &up workspace…", "backup-restore")
    CHECK_INTEGRITY = Look("Check inte&grity", "shield-check-outline")
    COMPACT = Look("Co&mpact", "arrow-collapse-vertical")
    CLEAR_HISTORY = Look("Clear &history…", "history")
    CLOSE_TAB = Look("Close &tab", keys=("Ctrl+W",))
    QUIT = Look("&Quit", keys=("Ctrl+Q",))

    UNDO = Look("&Undo", "undo", ("Ctrl+Z",))
    REDO = Look("&Redo", "redo", ("Ctrl+Shift+Z",))
    CUT = Look("Cu&t", "content-cut", ("Ctrl+X",))
    COPY = Look("&Copy", "content-copy", ("Ctrl+C",))
    PASTE = Look("&Paste", "content-paste", ("Ctrl+V",))
    TOGGLE_COMMENT = Look("Toggle co&mment", keys=("Ctrl+/",))
    FIND = Look("&Find…", "magnify", ("Ctrl+F",))
    FIND_NEXT = Look("Find &next", keys=("F3",))
    REPLACE = Look("R&eplace…", "find-replace", (_REPLACE_KEYS,))

    PALETTE = Look("&Command palette…", keys=("Ctrl+Shift+P",))
    CONSOLE = Look("C&onsole", "console", ("Ctrl+J", "Ctrl+`"))
    SIDE_PANE = Look("Pane &beside the job", "dock-right", ("Ctrl+B",))
    SHOW_TABLE = Look("As a t&able", "table", ("Ctrl+1",))
    SHOW_TREE = Look("As a tr&ee", "file-tree-outline", ("Ctrl+2",))
    SHOW_JSON = Look("As &JSON", "code-json", ("Ctrl+3",))
    NEXT_TAB = Look("&Next tab", keys=("Ctrl+PgDown",))
    PREVIOUS_TAB = Look("&Previous tab", keys=("Ctrl+PgUp",))
    ZOOM_IN = Look("Lar&ger code", keys=("Ctrl++", "Ctrl+="))
    ZOOM_OUT = Look("S&maller code", keys=("Ctrl+-",))
    ZOOM_RESET = Look("&Usual code size", keys=("Ctrl+0",))
    FILTER = Look("&Filter the list", "magnify", ("Ctrl+P",))
    REFRESH = Look("&Refresh", "refresh", ("Ctrl+R",))
    SYSTEM_THEME = Look("&System theme")
    LIGHT_THEME = Look("&Light theme")
    DARK_THEME = Look("&Dark theme")

    NEW_COLLECTION = Look("New &collection…", "table-plus")
    RENAME_COLLECTION = Look("&Rename collection…", "pencil-outline")
    DUPLICATE_COLLECTION = Look("D&uplicate collection…", "content-duplicate")
    COPY_TO = Look("Cop&y to…", "database-arrow-right-outline")
    INSERT_DOCUMENT = Look("&Insert a document…", "plus", ("Ins",))
    EDIT_DOCUMENT = Look("&Edit document…", "pencil-outline", ("Ctrl+Shift+D",))
    CLONE_DOCUMENT = Look("&Clone document…", "content-duplicate")
    DELETE_DOCUMENTS = Look("&Delete selected documents", "delete-outline")
    UPDATE_MATCHES = Look("&Update all matches…")
    DELETE_MATCHES = Look("Delete &all matches…")
    DROP_COLLECTION = Look("&Drop collection…", "delete-outline")

    RUN = Look("&Run", "play", ("F5", "Ctrl+Return", "Ctrl+Enter"))
    STOP = Look("&Stop", "stop", ("Shift+F5", "Ctrl+."))
    PREVIEW = Look("&Preview", "eye-outline", ("F6",))
    PREVIOUS_DOCUMENT = Look("Preview the pre&vious document", "chevron-left", ("Alt+Up",))
    NEXT_DOCUMENT = Look("Preview the ne&xt document", "chevron-right", ("Alt+Down",))
    CHECK = Look("&Check", "check-decagram-outline", ("F7",))
    TRANSLATE = Look("Trans&late into a pipeline", "swap-horizontal", ("F8",), "Translate")
    TRACE = Look("&Trace this row", "source-merge", ("Ctrl+T",), "Trace")
    OPEN_AS_JOB = Look("&Open the console’s mapReduce as a job", "open-in-app", short="Open as job")
    SAVE_TO_WORKSPACE = Look("Save in the &workspace…")
    RENAME_JOB = Look("Re&name…", "pencil-outline", ("F2",))
    DUPLICATE_JOB = Look("D&uplicate", "content-duplicate", ("Ctrl+D",))
    DELETE_JOB = Look("&Delete…", "delete-outline")

    SHORTCUTS = Look("&Keyboard shortcuts", "keyboard-outline", ("F1",))
    ADD_SAMPLES = Look("Add the &samples", "flask-outline")
    ABOUT = Look("&About mapfold", "information-outline")


# An action is enabled while the window, the current tab or the focused widget offers it.
Handlers = Mapping[Action, Callable[[], object]]
Menu = tuple[Action | None, ...]

A = Action
EXPORTS = {
    A.EXPORT_CSV: "csv",
    A.EXPORT_XLSX: "xlsx",
    A.EXPORT_JSON: "json",
    A.EXPORT_JSONL: "jsonl",
    A.EXPORT_BSON: "bson",
}
_IMPORTS: Menu = (A.IMPORT, A.IMPORT_DUMP, A.IMPORT_PASTED)
THEMES = {A.SYSTEM_THEME: "system", A.LIGHT_THEME: "light", A.DARK_THEME: "dark"}
COLLECTION_MENU: Menu = (
    *(A.NEW_JOB, A.BUILD_JOB, None, *EXPORTS, None),
    *(A.RENAME_COLLECTION, A.DUPLICATE_COLLECTION, A.COPY_TO, A.DROP_COLLECTION),
)
DOCUMENT_MENU: Menu = (A.INSERT_DOCUMENT, A.EDIT_DOCUMENT, A.CLONE_DOCUMENT, A.DELETE_DOCUMENTS)
JOB_MENU: Menu = (A.RUN, A.STOP, None, A.RENAME_JOB, A.DUPLICATE_JOB, A.DELETE_JOB)
_MENUS: dict[str, Menu] = {
    "&File": (
        *(A.NEW_WORKSPACE, A.OPEN_WORKSPACE, A.NEW_CONNECTION, A.SERVE, None),
        *(A.BACK_UP, A.CHECK_INTEGRITY, A.COMPACT, A.CLEAR_HISTORY, None),
        *(A.NEW_JOB, A.OPEN_SCRIPT, A.SAVE, A.SAVE_SCRIPT, A.SAVE_TO_WORKSPACE, None),
        *(*_IMPORTS, None, *EXPORTS, A.EXPORT_SELECTION, None, A.CLOSE_TAB, A.QUIT),
    ),
    "&Edit": (
        *(A.UNDO, A.REDO, None, A.CUT, A.COPY, A.PASTE, A.IMPORT_PASTED, None),
        *(A.FIND, A.FIND_NEXT, A.REPLACE, None, A.TOGGLE_COMMENT),
    ),
    "&View": (
        *(A.PALETTE, A.CONSOLE, A.SIDE_PANE, A.FILTER, A.REFRESH, None),
        *(A.SHOW_TABLE, A.SHOW_TREE, A.SHOW_JSON, None),
        *(A.NEXT_TAB, A.PREVIOUS_TAB, None),
        *(A.ZOOM_IN, A.ZOOM_OUT, A.ZOOM_RESET, None, *THEMES),
    ),
    "&Collection": (A.NEW_COLLECTION, *_IMPORTS, None, *COLLECTION_MENU),
    "&Document": (*DOCUMENT_MENU, None, A.UPDATE_MATCHES, A.DELETE_MATCHES),
    "&Job": (
        *(A.NEW_JOB, A.BUILD_JOB, A.OPEN_AS_JOB, None, *JOB_MENU, None),
        *(A.PREVIEW, A.PREVIOUS_DOCUMENT, A.NEXT_DOCUMENT, None, A.TRACE, A.CHECK, A.TRANSLATE),
    ),
    "&Help": (A.SHORTCUTS, A.ADD_SAMPLES, None, A.ABOUT),
}
# What macOS moves to the application's menu. Left to guess, Qt goes by words that a label holds.
_ROLES = {A.ABOUT: QAction.MenuRole.AboutRole, A.QUIT: QAction.MenuRole.QuitRole}
_SWITCHES = (A.CONSOLE, A.SERVE)
_TOOLBAR: Menu = (
    *(A.IMPORT, A.NEW_JOB, A.BUILD_JOB, A.SAVE, None, A.RUN, A.STOP, None),
    *(A.PREVIEW, A.CHECK, A.TRANSLATE, None),
)


def combined(*tables: Handlers) -> Handlers:
    """The tables as one. An action in two of them is a bug, since one handler would be lost."""
    handlers: dict[Action, Callable[[], object]] = {}
    for table in tables:
        if repeated := handlers.keys() & table.keys():
            raise ValueError(f"two parts handle {sorted(action.name for action in repeated)}")
        handlers |= table
    return handlers


def menu_title(action: Action) -> str:
    return next(title for title, entries in _MENUS.items() if action in entries).replace("&", "")


class Actions:
    """The window's `QAction`s, with its menu bar and toolbar."""

    def __init__(self, window: QMainWindow, update: Callable[[], object]) -> None:
        """`update` is called before a menu opens, for offers that change without a signal."""
        self._window = window
        self._handlers: Handlers = {}
        self._actions = {action: self._create(action) for action in Action}
        themes = QActionGroup(window)
        for action in THEMES:
            themes.addAction(self[action]).setCheckable(True)
        menus = {title: window.menuBar().addMenu(title) for title in _MENUS}
        for title, menu in menus.items():
            self._fill(menu, _MENUS[title])
            menu.aboutToShow.connect(update)
        self.recent = QMenu("&Recent workspaces", menus["&File"])
        menus["&File"].insertMenu(menus["&File"].actions()[2], self.recent)
        self._export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.toolbar = self._build_toolbar()
        self._labelled_width = 0

    def __getitem__(self, action: Action) -> QAction:
        return self._actions[action]

    def enable(self, handlers: Handlers) -> None:
        self._handlers = handlers
        for action, shown in self._actions.items():
            shown.setEnabled(action in handlers)
        self._export.setEnabled(A.EXPORT_CSV in handlers)
        for action, name in THEMES.items():
            self[action].setChecked(name == theme.chosen())

    def fit(self, width: int) -> None:
        """In a narrow window, buttons lose their labels rather than drop out of sight."""
        style = Qt.ToolButtonStyle
        if self.toolbar.toolButtonStyle() != style.ToolButtonIconOnly:
            self._labelled_width = self.toolbar.sizeHint().width()
        has_room = width >= self._labelled_width
        chosen = style.ToolButtonTextBesideIcon if has_room else style.ToolButtonIconOnly
        self.toolbar.setToolButtonStyle(chosen)
        self._export.setToolButtonStyle(chosen)

    def name_object(self, action: Action, label: str) -> None:
        """Say what the action would act on, as in "Undo edit document"."""
        self[action].setText(f"{action.value.text} {without_mnemonic(label)}".strip())

    def menu(self, entries: Iterable[Action | None], own: Handlers | None = None) -> QMenu:
        """The entries in `own` do that, instead of what the window offers."""
        menu = QMenu(self._window)
        for action in entries:
            if action and own and action in own:
                menu.addAction(action.value.text, own[action])
            else:
                self._fill(menu, [action])
        return menu

    def _create(self, action: Action) -> QAction:
        look = action.value
        shown = QAction(look.text, self._window)
        shown.setShortcuts([QKeySequence(keys) for keys in look.keys])
        shown.setCheckable(action in _SWITCHES)
        shown.setMenuRole(_ROLES.get(action, QAction.MenuRole.NoRole))
        shown.setIconText(look.short)
        if look.icon:
            shown.setIcon(theme.icon(look.icon))
        if look.keys:
            keys = shown.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            shown.setToolTip(f"{shown.toolTip()} ({keys})")
        shown.triggered.connect(lambda: self._handlers[action]())
        return shown

    def _fill(self, holder: QMenu | QToolBar, entries: Iterable[Action | None]) -> None:
        for action in entries:
            if action is None:
                holder.addSeparator()
            else:
                holder.addAction(self[action])

    def _build_toolbar(self) -> QToolBar:
        style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(18, 18), toolButtonStyle=style)
        toolbar.toggleViewAction().setVisible(False)
        self._window.addToolBar(toolbar)
        self._fill(toolbar, _TOOLBAR)
        toolbar.widgetForAction(self[A.RUN]).setProperty("role", "primary")
        self[A.RUN].setIcon(theme.icon("play", "on_primary"))
        self[A.RUN].setIconVisibleInMenu(False)
        self._export.setText("Export")
        self._export.setToolTip("Export")
        self._export.setIcon(theme.icon("tray-arrow-up"))
        self._export.setToolButtonStyle(style)
        self._export.setMenu(self.menu((*EXPORTS, None, A.EXPORT_SELECTION)))
        toolbar.addWidget(self._export)
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        toolbar.addWidget(space)
        self._fill(toolbar, _SWITCHES)
        return toolbar
