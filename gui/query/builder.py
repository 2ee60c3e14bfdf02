"""The builder that folds out beneath a query's text, and stays in step with it."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QPushButton, QScrollArea, QSizePolicy, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.conditions import ConditionGroup, Item, to_filter
from mapfold.core.insight.builders.recognition import from_filter
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.gui import theme
from mapfold.gui.query.fields import SampledFields
from mapfold.gui.query.rows import GroupRow
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.fields import CodeLine
from mapfold.gui.widgets.layout import GAP, column, panel, row
from mapfold.gui.widgets.rows import discard, order_tabs
from mapfold.gui.widgets.text import label

_TALLEST = 280
_MOST_ROWS = 50
_LONGEST_TEXT = 20_000


class QueryBuilder(QScrollArea):
    """A query as rows. `toggle` folds it out, and `fault` says why a row cannot be read."""

    submitted = Signal()
    rewritten = Signal()  # The rows were edited, and the text says what they say.

    def __init__(self, state: WindowState, line: CodeLine) -> None:
        super().__init__(widgetResizable=True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.fields = SampledFields(state, self)
        self.fault: Error | None = None
        self.root: GroupRow | None = None
        self.message = label(role="muted", wraps=True)
        self.toggle = QPushButton(theme.icon("filter-outline"), " Builder")
        self.toggle.setCheckable(True)
        self.toggle.setAccessibleName("Query builder")
        self.toggle.setObjectName("unfold")
        self._line = line
        self._namespace: Namespace | None = None
        self._is_ready = self._is_writing = False
        self._conditions = column(self.message, None, gap=4)
        self._sides = row(self._conditions, grow=self._conditions, gap=2 * GAP)
        self.setViewportMargins(0, GAP, 0, 0)
        self._panel = panel(self._sides)
        self._panel.installEventFilter(self)
        self.setWidget(self._panel)
        self.hide()

        self.toggle.toggled.connect(self._fold)
        self.fields.loaded.connect(self._begin)
        self.fields.failed.connect(self._begin)  # Fields can still be typed.
        line.textChanged.connect(self._read_text)

    def set_namespace(self, namespace: Namespace | None) -> None:
        if namespace != self._namespace:
            self._namespace = namespace
            self._fold(self.toggle.isChecked())

    def add_side(self, side: QWidget) -> None:
        self._sides.addLayout(column(side, None))

    def rearrange(self) -> None:
        order_tabs(self._panel, after=self.toggle)
        QTimer.singleShot(0, self, self._reveal_focus)

    def sizeHint(self) -> QSize:
        return QSize(0, min(self._panel.sizeHint().height(), _TALLEST) + GAP)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def _reveal_focus(self) -> None:
        if focused := self._panel.focusWidget():
            self.ensureWidgetVisible(focused, 0, GAP)

    def _fold(self, is_open: bool) -> None:
        self.setVisible(is_open)
        self._is_ready = False
        self._show(None, "Reading the fields…")
        if is_open:
            self.fields.load(self._namespace)

    def _begin(self) -> None:
        self._is_ready = self.toggle.isChecked()
        self._read_text()

    def _read_text(self) -> None:
        if self._is_writing or not self._is_ready:
            return
        try:
            self._show(self._group_in(self._line.text()))
        except Error as error:
            self._show(None, f"The rows will follow once the query can be shown: {error}")

    def _group_in(self, text: str) -> ConditionGroup:
        if len(text) <= _LONGEST_TEXT:
            group = from_filter(parse_document(text), self.fields.always_arrays)
            if _size(group) <= _MOST_ROWS:
                return group
        limits = f"{_MOST_ROWS} rows or {_LONGEST_TEXT:,} characters"
        raise Error(ErrorCode.BadValue, f"it has more than {limits}")

    def _show(self, group: ConditionGroup | None, message: str = "") -> None:
        if self.root:
            discard(self.root)
        self.root = GroupRow(self.fields, group) if group else None
        self.fault = None
        self._say(message)
        if self.root:
            self._conditions.insertWidget(0, self.root)
            self.root.show()
            self.root.edited.connect(self._write_text)
            self.root.submitted.connect(self.submitted)
            self.root.rearranged.connect(self.rearrange)
            self.rearrange()

    def _write_text(self) -> None:
        assert self.root
        try:
            filter = to_filter(self.root.item(), self.fields.always_arrays)
        except Error as error:
            self.fault = error
            self._say(f"{error}.")
            return
        self.fault = None
        self._say("")
        self._is_writing = True
        self._line.show_text(shell_text(filter) if filter else "")
        self._is_writing = False
        self.rewritten.emit()

    def _say(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))


def _size(item: Item) -> int:
    return 1 + sum(map(_size, item.items)) if isinstance(item, ConditionGroup) else 1
