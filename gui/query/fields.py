"""A collection's fields as the builders offer them, and the box that picks one."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit

from mapfold.core.errors import Error
from mapfold.core.insight.schema.description import Field, Schema, describe
from mapfold.core.namespace import Namespace
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState


class SampledFields(QObject):
    """A collection's fields, sampled on request and kept until the collection changes."""

    loaded = Signal()
    failed = TypedSignal[Error]()

    def __init__(self, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self.known: dict[str, Field] = {}
        self.aliased: dict[str, Field] = {}
        self.filterable: dict[str, Field] = {}  # By label, with those that have no path.
        self._servers = state.servers
        self._namespace: Namespace | None = None
        self._sampling = LatestTask(state.tasks, self)
        state.contents.written.connect(self._forget)

    def load(self, namespace: Namespace | None) -> None:
        self._sampling.abandon()
        if namespace is None:
            self._keep(None, Schema(0, ()))
        elif namespace == self._namespace:
            self.loaded.emit()
        else:
            database = self._servers.use(namespace)
            work = partial(describe, database, namespace.collection)
            self._sampling.start(work, partial(self._keep, namespace), self.failed.emit)

    @property
    def always_arrays(self) -> set[str]:
        """Where `$elemMatch` is safe, since it would pass over any value that is no array."""
        return {p for p, field in self.known.items() if field.types.keys() - {"null"} == {"array"}}

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The names of each filterable field that has no path, by its label."""
        return {label: f.column for label, f in self.filterable.items() if label not in self.known}

    def types(self, path: str) -> set[str]:
        field = self.filterable.get(path)
        return {*field.types, *field.element_types} - {"array", "null"} if field else set()

    def frequent(self, path: str) -> list[Any]:
        field = self.filterable.get(path)
        return [value for value in field.frequent if value is not None] if field else []

    def _keep(self, namespace: Namespace | None, found: Schema) -> None:
        self._namespace = namespace
        self.known = {field.path: field for field in found.fields}
        self.aliased = {field.path: field for field in found.aliased}
        self.filterable = dict(self.known)
        for field in found.pathless:
            if not field.is_in_array:
                label = ".".join(field.column)
                self.filterable[field.path if label in self.filterable else label] = field
        self.loaded.emit()

    def _forget(self, namespace: Namespace) -> None:
        if namespace == self._namespace:
            self._namespace = None


class FieldBox(QComboBox):
    """A field from the list, or any other that is typed."""

    def __init__(self, paths: list[str], name: str, path: str = "") -> None:
        super().__init__(editable=True, maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedWidth(180)
        self.line = cast(QLineEdit, self.lineEdit())
        self.line.setPlaceholderText("Choose a field")
        self.offer(paths, path)
        completer = QCompleter(self.model(), self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(completer)

    def offer(self, paths: list[str], path: str) -> None:
        self.clear()
        self.addItems(paths)
        self.setCurrentIndex(self.findText(path))
        self.setEditText(path)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
