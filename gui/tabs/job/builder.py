"""The dialog that writes a first job from fields to group by and measures to take."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QScrollArea, QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.builders.arithmetic import exact_paths
from mapfold.core.insight.builders.choices import Key, Measure, job_name
from mapfold.core.insight.builders.elements import element_tests
from mapfold.core.insight.builders.job import build_job
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.script.writing import document_code, named_database, write_script
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.gui import theme
from mapfold.gui.editor.highlighter import Highlighter
from mapfold.gui.query.fields import SampledFields, discard, order_tabs
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.builder_rows import KeyRow, MeasureRow
from mapfold.gui.tabs.job.builder_source import SourceChoice
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.dialogs import dialog_buttons
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row
from mapfold.gui.widgets.text import label


class JobBuilder(QDialog):
    """The Build job dialog. It deletes itself once it is closed."""

    built = TypedSignal[Script, str]()  # With a name for it.

    def __init__(
        self, state: WindowState, namespace: Namespace, query_text: str, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Build a job")
        self.resize(1040, 620)
        self.keys: list[KeyRow] = []
        self.measures: list[MeasureRow] = []
        self._state, self._namespace = state, namespace
        self._fields = SampledFields(state, self)
        self.heading = label("Reading the fields…", "heading", wraps=True)
        self.source = SourceChoice(state, namespace, query_text)
        self.advice = label(role="muted", wraps=True)
        self.code = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.code.setAccessibleName("Code")
        self.code.setFont(theme.code_font())
        self.code.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        Highlighter(self.code)
        self._key_list, self._measure_list = column(gap=4), column(gap=4)
        self._choices = QWidget(enabled=False)
        self._choices.setLayout(
            column(
                row(label("Group by", "section"), None, link("Add field", self._add_key)),
                self._key_list,
                row(label("Measure", "section"), None, link("Add measure", self._add_measure)),
                self._measure_list,
                self.advice,
                None,
                gap=GAP,
            )
        )
        self._side = QScrollArea(widgetResizable=True)
        self._side.setFixedWidth(368)
        self._side.setWidget(self._choices)
        buttons, self._create = dialog_buttons(self, "Create job", self._check_types)
        self._create.setEnabled(False)
        body = row(self._side, self.code, grow=self.code, gap=2 * GAP)
        top = column(self.heading, self.source, gap=GAP)
        self.setLayout(column(top, body, buttons, grow=body, gap=2 * GAP, inset=DIALOG))

        self.finished.connect(self.deleteLater)
        self.source.matches.toggled.connect(self._preview)
        self._fields.loaded.connect(self._begin)
        self._fields.failed.connect(self._show_failure)
        self._fields.load(namespace)

    def _begin(self) -> None:
        self._choices.setEnabled(True)
        self._add_measure()
        self._add_key()

    def _show_failure(self, error: Error) -> None:
        self.heading.setText(f"The fields cannot be read: {error}")
        self._set_editable(bool(self.measures))

    def _add_key(self) -> None:
        self.keys.append(key := KeyRow(self._fields))
        self._key_list.addWidget(key)
        self._adopt(key)

    def _add_measure(self) -> None:
        self.measures.append(measure := MeasureRow(self._fields, is_first=not self.measures))
        self._measure_list.addWidget(measure)
        self._adopt(measure)

    def _adopt(self, added: KeyRow | MeasureRow) -> None:
        added.edited.connect(self._preview)
        added.remove.clicked.connect(lambda: self._remove(added))
        added.show()
        added.setFocus()
        order_tabs(self._choices, after=self._side)
        self._preview()

    def _remove(self, removed: KeyRow | MeasureRow) -> None:
        self.keys = [key for key in self.keys if key is not removed]
        self.measures = [measure for measure in self.measures if measure is not removed]
        discard(removed)
        self._preview()

    def _chosen(self) -> tuple[list[Key], list[Measure]]:
        keys = filter(None, (each.key() for each in self.keys))
        return list(keys), list(filter(None, (each.measure() for each in self.measures)))

    def _check_types(self) -> None:
        """The sample may have missed a long or a decimal, so the whole collection is searched."""
        namespace, (_, measures) = self._namespace, self._chosen()
        paths = {measure.path for measure in measures} - self._fields.exact_numbers
        database = self._state.servers.database_of(namespace).use(namespace.database)
        search = partial(exact_paths, database, namespace.collection, paths)
        self.heading.setText("Checking the types of the fields…")
        self._set_editable(False)
        task = self._state.tasks.start(search, self._finish, self._show_failure, owner=self)
        self.rejected.connect(task.abandon)

    def _set_editable(self, is_editable: bool) -> None:
        for part in (self._choices, self.source, self._create):
            part.setEnabled(is_editable)

    def _finish(self, exact: set[str]) -> None:
        self.accept()
        job, source, query = self._job(exact), self._namespace, self.source.query_text
        functions = {stage: text for stage in STAGES if (text := getattr(job, stage))}
        options = {"query": document_code(query)} if query.strip() else {}
        options["out"] = "{inline: 1}"
        text = write_script(source.collection, functions, options, named_database(source))
        self.built.emit(Script(text, connection=source.connection), job_name(*self._chosen()))

    def _job(self, also_exact: Collection[str] = ()) -> Job:
        fields, query = self._fields, parse_document(self.source.query_text)
        exact = fields.exact_numbers.union(also_exact)
        return build_job(*self._chosen(), fields.sometimes_arrays, exact, query)

    def _preview(self) -> None:
        keys, measures = self._chosen()
        self._create.setEnabled(bool(measures) and len(measures) == len(self.measures))
        self.heading.setText(job_name(keys, measures) if measures else "Choose what to measure")
        try:
            job = self._job() if measures else Job()
            self.advice.setText("\n\n".join(self._remarks(keys, measures)))
        except Error as error:
            job = Job()
            self.advice.setText(str(error))
            self._create.setEnabled(False)
        parts = {"map": job.map, "reduce": job.reduce, "finalize": job.finalize}
        self.code.setPlainText("\n\n".join(f"// {n}\n{code}" for n, code in parts.items() if code))

    def _remarks(self, keys: list[Key], measures: list[Measure]) -> list[str]:
        remarks = [] if keys else ["With nothing to group by, the result is one row."]
        for array in sorted(self._fields.sometimes_arrays):
            if any(f"{key.path}.".startswith(f"{array}.") for key in keys):
                remarks.append(f"A document counts once for each {self._element_of(array)}.")
            elif any(f"{measure.path}.".startswith(f"{array}.") for measure in measures):
                remarks.append(f"Every {self._element_of(array)} is measured.")
        remarks += filter(None, (each.doubt() for each in self.measures))
        return remarks

    def _element_of(self, array: str) -> str:
        is_tested = element_tests(parse_document(self.source.query_text), array)
        return f"{'matching ' if is_tested else ''}element of {array}"
