"""Everything the user can ask for, declared once. Menus, bars and shortcuts read this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from mapfold.gui import theme
from mapfold.gui.keys import system_keys
from mapfold.gui.widgets.text import without_mnemonic

WRAP_SETTING = "wrap_lines"


@dataclass(frozen=True)
class ActionSpec:
    """An action's text, icon and keys. `short` is its label on a button, if that differs."""

    text: str
    icon: str = ""
    keys: tuple[str, ...] = ()
    short: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "keys", system_keys(*self.keys))


class Action(Enum):
    NEW_JOB = ActionSpec("&New job", "plus", ("Ctrl+N",))
    NEW_PIPELINE = ActionSpec("New &pipeline", "pipe", ("Ctrl+Shift+G",))
    SUMMARISE = ActionSpec("&Summarise", "sigma", ("Ctrl+Shift+N",))
    NEW_WORKSPACE = ActionSpec("New wor&kspace…")
    OPEN_WORKSPACE = ActionSpec("Open works&pace…", keys=("Ctrl+Shift+O",))
    OPEN_SCRIPT = ActionSpec("&Open job file…", "folder-open-outline", ("Ctrl+O",))
    OPEN_FOLDER = ActionSpec("Open fo&lder…", "folder-multiple-outline", ("Ctrl+K",))
    SAVE = ActionSpec("&Save job", "content-save-outline", ("Ctrl+S",), "Save")
    SAVE_SCRIPT = ActionSpec("Save job as &file…", keys=("Ctrl+Shift+S",))
    SAVE_QUERY = ActionSpec("Save quer&y…", "bookmark-outline")
    IMPORT = ActionSpec("&Import data…", "tray-arrow-down", ("Ctrl+I",), "Import")
    IMPORT_DUMP = ActionSpec("Import a mongo&dump folder…")
    IMPORT_PASTED = ActionSpec("P&aste as collection…", keys=("Ctrl+Shift+V",))
    EXPORT = ActionSpec("E&xport…", "tray-arrow-up", ("Ctrl+E",), "Export")
    DUMP = ActionSpec("Du&mp…")
    EXPORT_SELECTION = ActionSpec("Export selected &rows…", keys=("Ctrl+Shift+E",))
    NEW_CONNECTION = ActionSpec(
        "N&ew connection…", "database-plus-outline", short="Connect to a server"
    )
    SERVE = ActionSpec("Ser&ve this workspace", "lan-connect", short="Serve")
    BACK_UP = ActionSpec("Back &up workspace…", "backup-restore")
    CHECK_INTEGRITY = ActionSpec("Check inte&grity", "shield-check-outline")
    COMPACT = ActionSpec("Co&mpact", "arrow-collapse-vertical")
    CLEAR_HISTORY = ActionSpec("Clear &history…", "history")
    CLOSE_TAB = ActionSpec("Close &tab", keys=("Ctrl+W",))
    CLOSE_OTHER_TABS = ActionSpec("Close &other tabs")
    CLOSE_TABS_TO_RIGHT = ActionSpec("Close tabs to the &right")
    CLOSE_ALL_TABS = ActionSpec("Close &all tabs", keys=("Ctrl+Shift+W",))
    KEEP_TAB = ActionSpec("&Keep open")
    REVEAL_TAB = ActionSpec("Reveal in the &sidebar")
    COPY_TAB_NAME = ActionSpec("&Copy name or path")
    LIST_TABS = ActionSpec("&List the tabs", keys=("Ctrl+Shift+A",))
    QUIT = ActionSpec("&Quit", keys=("Ctrl+Q",))

    UNDO = ActionSpec("&Undo", "undo", ("Ctrl+Z",))
    REDO = ActionSpec("&Redo", "redo", ("Ctrl+Shift+Z",))
    CUT = ActionSpec("Cu&t", "content-cut", ("Ctrl+X",))
    COPY = ActionSpec("&Copy", "content-copy", ("Ctrl+C",))
    COPY_WITH_HEADERS = ActionSpec("Copy with &headers", "table-row", ("Ctrl+Shift+C",))
    COLUMN_MENU = ActionSpec("Open the column'&s menu", keys=("Ctrl+Shift+H",))
    PASTE = ActionSpec("&Paste", "content-paste", ("Ctrl+V",))
    TOGGLE_COMMENT = ActionSpec("Toggle co&mment", keys=("Ctrl+/",))
    FIND = ActionSpec("&Find…", "magnify", ("Ctrl+F",))
    FIND_NEXT = ActionSpec("Find &next", keys=("F3",))
    FIND_PREVIOUS = ActionSpec("Find pre&vious", keys=("Shift+F3",))
    REPLACE = ActionSpec("R&eplace…", "find-replace", ("Ctrl+H",))
    FORMAT = ActionSpec("F&ormat the code", "format-align-left", ("Ctrl+Shift+F",), "Format")
    GO_TO_LINE = ActionSpec("Go to &line…", keys=("Ctrl+G",))
    GO_TO_DEFINITION = ActionSpec("Go to &definition", keys=("F12",))
    GO_BACK = ActionSpec("Go &back", keys=("Alt+Left",))
    NEXT_MARK = ActionSpec("Go to the ne&xt problem", keys=("F4",))
    PREVIOUS_MARK = ActionSpec("Go to the previous pro&blem", keys=("Shift+F4",))
    FOLD = ActionSpec("Fold", keys=("Ctrl+[",))
    UNFOLD = ActionSpec("Unfold", keys=("Ctrl+]",))
    WRAP_LINES = ActionSpec("&Wrap long lines", keys=("Alt+Z",))

    PALETTE = ActionSpec("&Command palette…", keys=("Ctrl+Shift+P",))
    CONSOLE = ActionSpec("C&onsole", "console", ("Ctrl+J", "Ctrl+`"))
    MAXIMISE_CONSOLE = ActionSpec(
        "Fill the window with the console", "arrow-expand", ("Ctrl+Shift+J",)
    )
    SIDEBAR = ActionSpec("S&idebar", "dock-left", ("Ctrl+B",))

    MAXIMISE_CODE = ActionSpec("Ma&ximise the code", "arrow-expand-right", ("Ctrl+Shift+M",))
    MAXIMISE_RESULTS = ActionSpec("Maximise &the results", "arrow-expand-left", ("Ctrl+Shift+R",))
    STACK_PANES = ActionSpec("Stac&k the panes", "view-split-horizontal", ("Ctrl+Shift+L",))
    SHOW_TABLE = ActionSpec("As a t&able", "table", ("Ctrl+1",))
    SHOW_TREE = ActionSpec("As a tr&ee", "file-tree-outline", ("Ctrl+2",))
    SHOW_JSON = ActionSpec("As &JSON", "code-json", ("Ctrl+3",))
    NEXT_TAB = ActionSpec("&Next tab", keys=("Ctrl+PgDown",))
    PREVIOUS_TAB = ActionSpec("&Previous tab", keys=("Ctrl+PgUp",))
    ZOOM_IN = ActionSpec("Lar&ger code", keys=("Ctrl++", "Ctrl+="))
    ZOOM_OUT = ActionSpec("S&maller code", keys=("Ctrl+-",))
    ZOOM_RESET = ActionSpec("&Usual code size", keys=("Ctrl+0",))
    FILTER = ActionSpec("&Filter the sidebar", "magnify", ("Ctrl+P",))
    REFRESH = ActionSpec("&Refresh", "refresh", ("Ctrl+R",))
    SYSTEM_THEME = ActionSpec("&System theme")
    LIGHT_THEME = ActionSpec("&Light theme")
    DARK_THEME = ActionSpec("&Dark theme")

    NEW_DATABASE = ActionSpec("New data&base…", "database-plus-outline")
    INSPECT_DATABASE = ActionSpec("Inspec&t database…", "database-search-outline")
    DROP_DATABASE = ActionSpec("Dr&op database…", "database-remove-outline")
    NEW_COLLECTION = ActionSpec("New &collection…", "table-plus")
    RENAME_COLLECTION = ActionSpec("&Rename collection…", "pencil-outline")
    DUPLICATE_COLLECTION = ActionSpec("D&uplicate collection…", "content-duplicate")
    COPY_TO = ActionSpec("Cop&y to…", "database-arrow-right-outline")
    INSERT_DOCUMENT = ActionSpec("&Insert a document…", "text-box-plus-outline", ("Ins",))
    EDIT_DOCUMENT = ActionSpec("&Edit document…", "pencil-outline", ("Ctrl+Shift+D",))
    CLONE_DOCUMENT = ActionSpec("&Clone document…", "content-duplicate")
    DELETE_DOCUMENTS = ActionSpec("&Delete selected documents", "delete-outline")
    UPDATE_MATCHES = ActionSpec("&Update all matches…")
    DELETE_MATCHES = ActionSpec("Delete &all matches…")
    DROP_COLLECTION = ActionSpec("&Drop collection…", "delete-outline")

    RUN = ActionSpec("&Run", "play", ("F5", "Ctrl+Return", "Ctrl+Enter"))
    RUN_STEP = ActionSpec("Run this step &alone", "play-outline", ("Ctrl+F5",), "Run step")
    STOP = ActionSpec("&Stop", "stop", ("Shift+F5", "Ctrl+."))
    PREVIEW = ActionSpec("&Preview", "eye-outline", ("F6",))
    PREVIOUS_DOCUMENT = ActionSpec("Preview the pre&vious document", "chevron-left", ("Alt+Up",))
    NEXT_DOCUMENT = ActionSpec("Preview the ne&xt document", "chevron-right", ("Alt+Down",))
    CHECK = ActionSpec("&Check", "check-decagram-outline", ("F7",))
    TRANSLATE = ActionSpec("Trans&late into a pipeline", "swap-horizontal", ("F8",), "Translate")
    WHY = ActionSpec("&Why is this value odd?", "help-circle-outline", ("Ctrl+Shift+Y",), "Why?")
    TRACE = ActionSpec("&Trace this row", "source-merge", ("Ctrl+T",), "Trace")
    OPEN_AS_JOB = ActionSpec(
        "&Open the console’s mapReduce as a job", "open-in-app", short="Open as job"
    )
    SAVE_TO_WORKSPACE = ActionSpec("Save in the &workspace…")
    RENAME_JOB = ActionSpec("Re&name…", "pencil-outline", ("F2",))
    TIMELINE = ActionSpec("Ti&meline…", "history", ("Ctrl+Shift+T",), "Timeline")
    CHANGES = ActionSpec("Show chan&ged rows", "compare-horizontal")
    PIN_BASELINE = ActionSpec("Pin or unpin the &baseline", "pin-outline")
    MOVE_JOB = ActionSpec("Move to &folder…", "folder-move-outline")
    DUPLICATE_JOB = ActionSpec("D&uplicate", "content-duplicate", ("Ctrl+D",))
    DELETE_JOB = ActionSpec("&Delete", "delete-outline")

    ADD_STAGE = ActionSpec("&Add a stage…", "playlist-plus", ("Ctrl+Shift+Return",))
    STAGE_UP = ActionSpec("Move the stage &up", "arrow-up", ("Alt+Shift+Up",))
    STAGE_DOWN = ActionSpec("Move the stage &down", "arrow-down", ("Alt+Shift+Down",))
    SWITCH_STAGE = ActionSpec("Switch the stage &off or on", "eye-off-outline", ("Ctrl+Shift+X",))
    VERIFY = ActionSpec("&Verify against its job", "check-all", ("Shift+F7",), "Verify")
    EXPLAIN = ActionSpec("&Explain", "map-search-outline", ("Shift+F6",))
    SAVE_AS_VIEW = ActionSpec("Save as a vie&w…", "eye-plus-outline")
    COPY_AS_SHELL = ActionSpec("Copy as &shell code", short="shell code")
    COPY_AS_PYTHON = ActionSpec("Copy as P&ython", short="Python")
    COPY_AS_NODE = ActionSpec("Copy as Node.&js", short="Node.js")
    COPY_AS_JAVA = ActionSpec("Copy as Java", short="Java")
    COPY_AS_CSHARP = ActionSpec("Copy as &C#", short="C#")
    COPY_AS_PHP = ActionSpec("Copy as P&HP", short="PHP")
    COPY_AS_JSON = ActionSpec("Copy as JSON", short="JSON")

    DEBUG = ActionSpec("&Debug", "bug-outline", ("Shift+F9",))
    FIND_THROWS = ActionSpec("Find the calls that t&hrow", "alert-circle-outline")
    DEBUG_REDUCE = ActionSpec("Step into this row’s red&uce", "debug-step-into")
    DEBUG_FINALIZE = ActionSpec("Step into this row’s &finalize", "debug-step-into")
    END_DEBUGGING = ActionSpec("&End debugging", "close")
    CONTINUE = ActionSpec("&Continue", "skip-next", ("Shift+F8",))
    STEP_OVER = ActionSpec("Step &over", "debug-step-over", ("F10",))
    STEP_INTO = ActionSpec("Step &into", "debug-step-into", ("F11",))
    STEP_OUT = ActionSpec("Step ou&t", "debug-step-out", ("Shift+F11",))
    STEP_BACK = ActionSpec("Step &back", "undo-variant", ("Ctrl+F10",))
    STEP_BACK_INTO = ActionSpec("Step b&ack into", keys=("Ctrl+F11",))
    REVERSE = ActionSpec("&Reverse to a breakpoint", "skip-previous", ("Ctrl+F8",))
    PREVIOUS_CALL = ActionSpec("&Previous call", "chevron-left", ("Alt+PgUp",))
    NEXT_CALL = ActionSpec("&Next call", "chevron-right", ("Alt+PgDown",))
    BREAKPOINT = ActionSpec("&Set or remove a breakpoint", "circle-medium", ("F9",))
    CONDITION = ActionSpec("Set a breakpoint &with a condition…", keys=("Ctrl+F9",))
    CLEAR_BREAKPOINTS = ActionSpec("Re&move all breakpoints")
    LINE_COUNTS = ActionSpec("Show or hide &line counts", "timer-outline", short="Line counts")

    TOUR = ActionSpec("Take the &tour", "map-outline")
    SHORTCUTS = ActionSpec("&Keyboard shortcuts", "keyboard-outline", ("F1",))
    ADD_SAMPLES = ActionSpec("Add the &samples", "flask-outline")
    ABOUT = ActionSpec("&About mapfold", "information-outline")


# An action is enabled while the window, the current tab or the focused widget handles it.
Handlers = Mapping[Action, Callable[[], object]]
Menu = tuple[Action | None, ...]

A = Action
COPY_LANGUAGES = {
    A.COPY_AS_SHELL: "shell",
    A.COPY_AS_PYTHON: "python",
    A.COPY_AS_NODE: "node",
    A.COPY_AS_JAVA: "java",
    A.COPY_AS_CSHARP: "csharp",
    A.COPY_AS_PHP: "php",
    A.COPY_AS_JSON: "json",
}
COPY_MENU: Menu = tuple(COPY_LANGUAGES)
PANE_SWITCHES = (A.MAXIMISE_CODE, A.MAXIMISE_RESULTS, A.STACK_PANES)
_IMPORTS: Menu = (A.IMPORT, A.IMPORT_DUMP, A.IMPORT_PASTED)
THEMES = {A.SYSTEM_THEME: "system", A.LIGHT_THEME: "light", A.DARK_THEME: "dark"}
NEW_MENU: Menu = (
    *(A.NEW_JOB, A.NEW_PIPELINE, A.SUMMARISE, A.NEW_COLLECTION, A.NEW_DATABASE),
    *(A.NEW_CONNECTION, None, A.OPEN_SCRIPT, A.OPEN_FOLDER),
)
ADMIN_MENU: Menu = (A.RENAME_COLLECTION, A.DUPLICATE_COLLECTION, A.COPY_TO, A.DROP_COLLECTION)
COLLECTION_MENU: Menu = (A.NEW_JOB, A.NEW_PIPELINE, A.SUMMARISE, None, A.EXPORT, None, *ADMIN_MENU)
DOCUMENT_MENU: Menu = (A.INSERT_DOCUMENT, A.EDIT_DOCUMENT, A.CLONE_DOCUMENT, A.DELETE_DOCUMENTS)
JOB_MENU: Menu = (
    *(A.RUN, A.STOP, None),
    *(A.TIMELINE, A.RENAME_JOB, A.MOVE_JOB, A.DUPLICATE_JOB, A.DELETE_JOB),
)
_MENUS: dict[str, Menu] = {
    "&File": (
        *(A.NEW_WORKSPACE, A.OPEN_WORKSPACE, A.NEW_CONNECTION, A.SERVE, None),
        *(A.BACK_UP, A.CHECK_INTEGRITY, A.COMPACT, A.CLEAR_HISTORY, None),
        *(A.NEW_JOB, A.OPEN_SCRIPT, A.OPEN_FOLDER),
        *(A.SAVE, A.SAVE_SCRIPT, A.SAVE_TO_WORKSPACE, A.SAVE_QUERY, None),
        *(*_IMPORTS, None, A.EXPORT, A.EXPORT_SELECTION, A.DUMP, None, A.CLOSE_TAB, A.QUIT),
    ),
    "&Edit": (
        *(A.UNDO, A.REDO, None, A.CUT, A.COPY, A.COPY_WITH_HEADERS),
        *(A.PASTE, A.IMPORT_PASTED, A.COLUMN_MENU, None),
        *(A.FIND, A.FIND_NEXT, A.FIND_PREVIOUS, A.REPLACE, None),
        *(A.GO_TO_LINE, A.GO_TO_DEFINITION, A.NEXT_MARK, A.PREVIOUS_MARK, A.GO_BACK, None),
        *(A.TOGGLE_COMMENT, A.FORMAT, A.FOLD, A.UNFOLD),
    ),
    "&View": (
        *(A.PALETTE, A.SIDEBAR, A.CONSOLE, A.MAXIMISE_CONSOLE, A.FILTER, A.REFRESH, None),
        *(*PANE_SWITCHES, None),
        *(A.SHOW_TABLE, A.SHOW_TREE, A.SHOW_JSON, None),
        *(A.ZOOM_IN, A.ZOOM_OUT, A.ZOOM_RESET, A.WRAP_LINES, None, *THEMES),
    ),
    "&Collection": (
        *(A.NEW_COLLECTION, *_IMPORTS, None, *COLLECTION_MENU, None),
        *(A.NEW_DATABASE, A.INSPECT_DATABASE, A.DROP_DATABASE),
    ),
    "&Document": (*DOCUMENT_MENU, None, A.UPDATE_MATCHES, A.DELETE_MATCHES),
    "&Job": (
        *(A.NEW_JOB, A.OPEN_AS_JOB, None, *JOB_MENU, None),
        *(A.PREVIEW, A.PREVIOUS_DOCUMENT, A.NEXT_DOCUMENT, None),
        *(A.TRACE, A.WHY, A.CHECK, A.TRANSLATE),
        *(None, A.RUN_STEP, A.CHANGES, A.PIN_BASELINE),
    ),
    "&Pipeline": (
        *(A.NEW_PIPELINE, None, A.ADD_STAGE, A.STAGE_UP, A.STAGE_DOWN, A.SWITCH_STAGE, None),
        *(A.VERIFY, A.EXPLAIN, A.SAVE_AS_VIEW, None, *COPY_MENU),
    ),
    "De&bug": (
        *(A.DEBUG, A.FIND_THROWS, A.DEBUG_REDUCE, A.DEBUG_FINALIZE, A.END_DEBUGGING, None),
        *(A.CONTINUE, A.STEP_OVER, A.STEP_INTO, A.STEP_OUT, None),
        *(A.REVERSE, A.STEP_BACK, A.STEP_BACK_INTO, None, A.PREVIOUS_CALL, A.NEXT_CALL, None),
        *(A.BREAKPOINT, A.CONDITION, A.CLEAR_BREAKPOINTS, None, A.LINE_COUNTS),
    ),
    "&Tabs": (
        *(A.NEXT_TAB, A.PREVIOUS_TAB, A.LIST_TABS, None, A.KEEP_TAB, A.REVEAL_TAB, A.COPY_TAB_NAME),
        *(None, A.CLOSE_TAB, A.CLOSE_OTHER_TABS, A.CLOSE_TABS_TO_RIGHT, A.CLOSE_ALL_TABS),
    ),
    "&Help": (A.TOUR, A.SHORTCUTS, A.ADD_SAMPLES, None, A.ABOUT),
}
# What macOS moves to the application's menu. Left to guess, Qt goes by words that a label holds.
_ROLES = {A.ABOUT: QAction.MenuRole.AboutRole, A.QUIT: QAction.MenuRole.QuitRole}
_SWITCHES = (A.SIDEBAR, A.CONSOLE, A.MAXIMISE_CONSOLE, A.SERVE, A.WRAP_LINES, *PANE_SWITCHES)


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
    """The window's `QAction`s, and its menu bar."""

    def __init__(self, window: QMainWindow, update: Callable[[], object]) -> None:
        """`update` is called before a menu opens, for actions that are enabled without a signal."""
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

    def __getitem__(self, action: Action) -> QAction:
        return self._actions[action]

    def enable(self, handlers: Handlers) -> None:
        self._handlers = handlers
        for action, shown in self._actions.items():
            shown.setEnabled(action in handlers)
        chosen = theme.chosen()
        for action, name in THEMES.items():
            self[action].setChecked(name == chosen)
        self[A.WRAP_LINES].setChecked(bool(QSettings().value(WRAP_SETTING, False, bool)))

    def name_object(self, action: Action, label: str) -> None:
        """Say what the action would act on, as in "Undo edit document"."""
        self[action].setText(f"{action.value.text} {without_mnemonic(label)}".strip())

    def menu(self, entries: Iterable[Action | None], own: Handlers | None = None) -> QMenu:
        """The entries in `own` do that, instead of what the window does."""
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

    def _fill(self, holder: QMenu, entries: Iterable[Action | None]) -> None:
        for action in entries:
            if action is None:
                holder.addSeparator()
            else:
                holder.addAction(self[action])
