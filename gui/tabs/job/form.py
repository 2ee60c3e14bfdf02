"""The row above the editors: what a job reads, and where its rows go."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QMargins, QRegularExpression, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QWidget

from mapfold.core.mapreduce.job import Job, input_of, with_input
from mapfold.core.mapreduce.request import OutMode
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.gui.query.builder import QueryBuilder
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.fields import Choice, CodeLine, NameBox, captioned
from mapfold.gui.widgets.layout import GAP, INSET, column, row
from mapfold.gui.widgets.text import label, tooltip

_OUT_MODES: dict[OutMode, str] = {
    "inline": "Show here",
    "replace": "Replace",
    "merge": "Merge into",
    "reduce": "Reduce into",
    "temporary": "Temporary",
}


_RUN_ON = (
    "Server: MongoDB runs the job, and reports only its rows.\n"
    "Here: its documents are read into mapfold, which gives full statistics and needs no mapReduce."
)
_WIDEST_LIST = 480


class JobForm(QFrame):
    edited = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("bar")
        self._inputs: list[Namespace] = []
        self.input = NameBox(placeholderText="Choose…", minimumContentsLength=11)
        self.input.view().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.input.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.query = CodeLine("{field: value}")
        self.query.setMinimumWidth(160)
        self.sort = CodeLine("{field: 1}")
        self.limit = QLineEdit(placeholderText="none")
        self.limit.setValidator(
            QRegularExpressionValidator(QRegularExpression("[0-9]{0,18}"), self)
        )
        self.out_mode = QComboBox()
        self.out_mode.addItems(list(_OUT_MODES.values()))
        self.out_collection = QLineEdit(placeholderText="name")
        self.out_database = QLineEdit(placeholderText="same")
        widths = {self.sort: 120, self.limit: 72, self.out_collection: 200, self.out_database: 112}
        for field, width in widths.items():
            field.setMaximumWidth(width)
        self.out_collection.setAccessibleName("Output collection")
        self.out_database.setAccessibleName("Output database")
        # On a line of its own, so that the query keeps its room.
        target = row(
            None,
            label("Collection", "caption"),
            self.out_collection,
            label("Database", "caption"),
            self.out_database,
            inset=QMargins(0, GAP, 0, 0),
        )
        self._target = QWidget()
        self._target.setLayout(target)
        self.run_on = Choice({"server": "Server", "client": "Here"})
        self.run_on.setToolTip(_RUN_ON)
        self._run_on_box = captioned("Run on", self.run_on)
        query = captioned("Query", self.query)
        self._top = row(
            captioned("Input", self.input),
            query,
            captioned("Sort", self.sort),
            captioned("Limit", self.limit),
            captioned("Output", self.out_mode),
            self._run_on_box,
            grow=query,
        )
        self._lines = column(self._top, self._target, inset=INSET)
        self.setLayout(self._lines)

        for field in (self.query, *widths):
            field.textChanged.connect(self.edited)
        self.input.currentIndexChanged.connect(self.edited)
        self.input.currentIndexChanged.connect(self._show_place)
        self.input.activated.connect(self._forget_place)
        self.run_on.changed.connect(self.edited)
        self.out_mode.currentIndexChanged.connect(self.edited)
        self.out_mode.currentIndexChanged.connect(self._show_target)
        self._show_target()

    def offer_builder(self, state: WindowState) -> None:
        """Put the query builder beneath the form. The tab calls this once."""
        self.builder = QueryBuilder(state, self.query)
        self._top.insertWidget(2, self.builder.toggle, 0, Qt.AlignmentFlag.AlignBottom)
        self._lines.addWidget(self.builder)
        self.setTabOrder(self.query, self.builder.toggle)
        for signal in (self.builder.toggle.pressed, self.edited):
            signal.connect(lambda: self.builder.set_namespace(self.source))

    @property
    def lines(self) -> dict[str, CodeLine]:
        """The fields that an error's stage can name."""
        return {"query": self.query, "sort": self.sort}

    def list_inputs(self, namespaces: Iterable[Namespace]) -> None:
        self._select(self.source, list(namespaces))

    def show_job(self, job: Job) -> None:
        self._select(input_of(job) if job.collection else None, self._inputs)
        self.run_on.choose(job.run_on)
        self.query.show_text(job.query)
        self.sort.show_text(job.sort)
        self.limit.setText(str(job.limit or ""))
        self.out_mode.setCurrentText(_OUT_MODES[job.out_mode])
        self.out_collection.setText(job.out_collection)
        self.out_database.setText(job.out_database)

    def applied_to(self, job: Job) -> Job:
        source = self.source
        return replace(
            with_input(job, source or Namespace(DEFAULT_DATABASE, "")),
            run_on=self.run_on.chosen,
            query=self.query.text(),
            sort=self.sort.text(),
            limit=int(self.limit.text() or 0),
            out_mode=self._chosen_mode(),
            out_collection=self.out_collection.text(),
            out_database=self.out_database.text(),
        )

    @property
    def source(self) -> Namespace | None:
        return self._inputs[index] if (index := self.input.currentIndex()) >= 0 else None

    def _chosen_mode(self) -> OutMode:
        return list(_OUT_MODES)[self.out_mode.currentIndex()]

    def _select(self, chosen: Namespace | None, inputs: list[Namespace]) -> None:
        # A job keeps its input even while no such collection exists.
        inputs = inputs if chosen is None or chosen in inputs else [*inputs, chosen]
        with QSignalBlocker(self.input):
            if inputs != self._inputs:
                self._inputs = inputs
                self.input.clear()
                self.input.addItems([namespace.label for namespace in inputs])
                view = self.input.view()
                view.setMinimumWidth(min(view.sizeHintForColumn(0) + 4 * GAP, _WIDEST_LIST))
            self.input.setCurrentIndex(inputs.index(chosen) if chosen else -1)
        self._show_place()

    def _show_place(self) -> None:
        source = self.source
        is_on_server = bool(source and source.connection)
        self.input.setToolTip(tooltip(source.label) if source else "")
        self._run_on_box.setVisible(is_on_server)
        self.input.setMinimumWidth(220 if is_on_server else 0)

    def _forget_place(self) -> None:
        if self._run_on_box.isHidden():
            self.run_on.choose("server")

    def _show_target(self) -> None:
        self._target.setVisible(self._chosen_mode() not in ("inline", "temporary"))
