"""Keeps the completions and syntax errors of a job's editors up to date."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QObject

from mapfold.core.insight.schema.description import Schema, describe
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.editor.suggestions import Vocabulary
from mapfold.gui.editor.syntax import SyntaxResult, check_document_syntax, check_function_syntax
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.part import Part

_FUNCTIONS = ("map", "reduce", "finalize")
_PAUSE_MS = 400


class EditorDiagnostics(QObject):
    def __init__(self, parent: QObject, state: WindowState, parts: Mapping[str, Part]) -> None:
        super().__init__(parent)
        self._servers = state.servers
        self._parts = parts
        self._input: Namespace | None = None
        self._fields: dict[str, list[str]] = {}
        self._variables: tuple[str, ...] = ()
        self._unchecked = set(parts)
        self._sampling = LatestTask(state.tasks, self)
        self._checking = LatestTask(state.tasks, self)
        self._pause = debounced(self, _PAUSE_MS, self._check)
        for name, part in parts.items():
            part.editor.edited.connect(partial(self._note_edit, name))
        state.contents.written.connect(self._note_written)
        state.servers.opened.connect(self._note_opened)
        self._pause.start()
        self._update_vocabulary()

    def set_input(self, namespace: Namespace) -> None:
        if namespace != self._input:
            self._input, self._fields = namespace, {}
            self._update_vocabulary()
            self._sample(namespace)

    def _note_written(self, namespace: Namespace) -> None:
        if namespace == self._input:
            self._sample(namespace)

    def _note_opened(self, name: str) -> None:
        if self._input and self._input.connection == name and not self._fields:
            self._sample(self._input)

    def _sample(self, namespace: Namespace) -> None:
        self._sampling.abandon()
        if namespace.collection:
            database = self._servers.database_of(namespace).use(namespace.database)
            self._sampling.start(
                partial(describe, database, namespace.collection), self._set_fields
            )

    def _set_fields(self, schema: Schema) -> None:
        self._fields = {field.path: list(field.types) for field in schema.fields}
        self._update_vocabulary()

    def _update_vocabulary(self) -> None:
        for name in _FUNCTIONS:
            fields = self._fields if name == "map" else {}
            self._parts[name].editor.completion.vocabulary = Vocabulary(fields, self._variables)

    def _note_edit(self, name: str) -> None:
        self._unchecked.add(name)
        self._pause.start()

    def _check(self) -> None:
        texts = {name: self._parts[name].editor.code for name in self._unchecked}
        self._unchecked = set()
        self._checking.enqueue(partial(_results, texts), self._show)

    def _show(self, results: dict[str, SyntaxResult]) -> None:
        for name in results.keys() - self._unchecked:
            self._parts[name].show_fault(results[name].fault)
        if (scope := results.get("scope")) and not scope.fault:
            self._variables = scope.names
            self._update_vocabulary()


def _results(texts: Mapping[str, str], watch: Watch) -> dict[str, SyntaxResult]:
    return {
        name: check_function_syntax(name, text, watch)
        if name in _FUNCTIONS
        else check_document_syntax(text)
        for name, text in texts.items()
    }
