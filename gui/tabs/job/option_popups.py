"""The panels that drop from a job's bar: which input map gets, and where the rows go."""

from __future__ import annotations

from contextlib import suppress

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.core.errors import Error
from mapfold.core.javascript.notation import shell_text
from mapfold.core.mapreduce.request import OutMode, OutOption
from mapfold.gui.query.builder import QueryBuilder
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.option_fields import OptionLine, count_option, document_option
from mapfold.gui.tabs.script.options import StepOptions
from mapfold.gui.widgets.fields import Choice, captioned
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.popup import Popup
from mapfold.gui.widgets.text import label

OUT_MODES: dict[OutMode, str] = {
    "inline": "Show here",
    "replace": "Replace",
    "merge": "Merge into",
    "reduce": "Reduce into",
    "temporary": "Temporary",
}
_OUT_EFFECTS = {
    "inline": "The rows are shown, and nothing is written.",
    "replace": "The rows take the place of the collection's documents.",
    "merge": "Each row overwrites the document with its key. The others stay.",
    "reduce": "Each row is reduced with the document that has its key.",
    "temporary": "The rows go to a collection that is dropped when the workspace closes.",
}
_INPUT_ONLY = "Sort and limit choose the input: which documents map gets, and in what order."
_RUN_ON = (
    "Server: MongoDB runs the job, and reports only its rows.\n"
    "Here: its documents are read into mapfold, which gives full statistics and needs no mapReduce."
)


class InputPopup(Popup):
    """The query's builder, the sort, the limit and, on a server, where the job runs."""

    def __init__(
        self, state: WindowState, options: StepOptions, query: OptionLine, parent: QWidget
    ) -> None:
        super().__init__(parent, 720)
        self._options, self._query = options, query
        self.builder = QueryBuilder(state, query)
        self.builder.toggle.setParent(self)
        self.builder.toggle.hide()
        self.sort = OptionLine(options, "sort", "{field: 1}", document_option)
        self.limit = OptionLine(options, "limit", "all", count_option)
        self.limit.setFixedWidth(96)
        self.run_on = Choice({"server": "Server", "client": "Here"})
        self.run_on.setToolTip(_RUN_ON)
        self._run_on_box = captioned("Run on", self.run_on)
        order = captioned("Sort the input by", self.sort)
        fields = row(order, captioned("Read at most", self.limit), self._run_on_box, grow=order)
        self.set_parts(fields, label(_INPUT_ONLY, "caption"), self.builder)
        self.setFocusProxy(self.sort)
        for line in (self.sort, self.limit):
            line.left.connect(self.hide)
        self.run_on.activated.connect(self._set_place)

    def open_under(self, button: QWidget) -> None:
        options = self._options
        self.builder.set_namespace(options.document.source)
        self.builder.toggle.setChecked(not self._query.isReadOnly())
        self._run_on_box.setVisible(bool(options.document.script.connection))
        self.run_on.choose(written.value if (written := options.written("runOn")) else "server")
        super().open_under(button)

    def _set_place(self) -> None:
        with suppress(Error):  # The bar is disabled while the script has no call to change.
            self._options.set("runOn", '"client"' if self.run_on.chosen == "client" else None)


class OutputPopup(Popup):
    """The option `out`. A mode that needs a collection is written once it has a name."""

    def __init__(self, options: StepOptions, parent: QWidget) -> None:
        super().__init__(parent, 440)
        self._options = options
        self.mode = Choice(OUT_MODES)
        self.collection = QLineEdit(placeholderText="name")
        self.database = QLineEdit(placeholderText="the input's")
        self.database.setFixedWidth(104)
        self.effect = label(role="caption")
        self.effect.setWordWrap(True)
        name = captioned("Collection", self.collection)
        fields = row(
            captioned("Output", self.mode), name, captioned("Database", self.database), grow=name
        )
        self.set_parts(fields, self.effect)
        self.setFocusProxy(self.mode)
        self.mode.activated.connect(self._choose_mode)
        for field in (self.collection, self.database):
            field.editingFinished.connect(self.commit)
            field.returnPressed.connect(self.hide)

    def show_out(self, out: OutOption) -> None:
        self.mode.choose(out.mode)
        self.collection.setText(out.collection)
        self.database.setText(out.database or "")
        self._show_mode()

    def commit(self) -> None:
        mode, name, database = self.mode.chosen, self.collection.text(), self.database.text()
        out: object = {mode: name, "db": database} if database else {mode: name}
        if mode in ("inline", "temporary"):
            out = {"inline": 1} if mode == "inline" else None
        elif not name:
            return
        written = self._options.written("out")
        try:
            if OutOption.parse(out) != OutOption.parse(written.value if written else None):
                self._options.set("out", None if out is None else shell_text(out))
        except Error as error:
            self.effect.setText(str(error))

    def hideEvent(self, event: QHideEvent) -> None:
        self.commit()

    def _choose_mode(self) -> None:
        self._show_mode()
        self.commit()
        if self.collection.isEnabled():
            self.collection.setFocus()

    def _show_mode(self) -> None:
        for field in (self.collection, self.database):
            field.setEnabled(OutOption(self.mode.chosen).names_collection)
        self.effect.setText(_OUT_EFFECTS[self.mode.chosen])
