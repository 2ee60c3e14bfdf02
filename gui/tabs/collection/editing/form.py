"""An update, as steps that are picked from lists or as text."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QTabWidget,
)

from mapfold.core.editing.preview import Update, read_update
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.schema.description import Field, Schema, describe
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.step import UpdateStep
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.layout import GAP, column, frame, row, scrolling
from mapfold.gui.widgets.rows import RowList

_HEIGHT = 190


class UpdateForm(QTabWidget):
    changed = Signal()

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__()
        self.tabBar().setAccessibleName("Update")
        self.editor = CodeEditor("Update text", '{$set: {status: "done"}}')
        self._fields: dict[str, Field] = {}
        self._generated_text = ""
        self._rows = RowList[UpdateStep](GAP)
        self.steps = self._rows.rows
        self._add_button = link("Add a step", self._add_step)
        page = scrolling(
            frame("steps", column(self._rows, row(self._add_button, None), None, gap=4))
        )
        self.addTab(page, "By steps")
        self.addTab(self.editor, "As text")
        self.setFixedHeight(_HEIGHT)
        self._add_step()

        self._rows.edited.connect(self.changed)
        self.editor.edited.connect(self.changed)
        self.currentChanged.connect(self._turn_page)
        survey = partial(describe, state.servers.use(namespace), namespace.collection)
        state.tasks.start(survey, self._set_fields, owner=self)

    @property
    def is_blank(self) -> bool:
        return all(step.is_blank for step in self.steps) and not self.editor.code.strip()

    def change(self) -> Update:
        """That of the page in view."""
        return read_update(self.editor.code) if self.currentIndex() else self._from_steps()

    def draft(self) -> dict[str, Any]:
        return {
            "steps": [step.draft() for step in self.steps],
            "text": self.editor.code,
            "spelled": self._generated_text,
            "page": self.currentIndex(),
        }

    def restore(self, draft: dict[str, Any]) -> None:
        self._rows.clear()
        for step in draft["steps"]:
            self._add_step()
            self.steps[-1].restore(step)
        self.setCurrentIndex(draft["page"])
        self._generated_text = draft["spelled"]
        self.editor.replace_code(draft["text"])

    def _from_steps(self) -> Document:
        update: Document = {}
        for step in (step for step in self.steps if not step.is_blank):
            if not step.field.text():
                raise Error(ErrorCode.BadValue, "Choose a field for each step.")
            arguments = update.setdefault(step.verb.chosen, {})
            if step.path() in arguments:
                raise Error(ErrorCode.BadValue, f"Two steps change {step.field.text()}.")
            arguments[step.path()] = step.argument()
        return update

    def _add_step(self) -> None:
        step = self._rows.add(UpdateStep(self._fields))
        self.setTabOrder(step.remove, self._add_button)
        step.setFocus()

    def _set_fields(self, schema: Schema) -> None:
        self._fields.update((field.path, field) for field in schema.fields if field.path != "_id")
        for step in self.steps:
            step.offer_fields()

    def _turn_page(self, page: int) -> None:
        if page and self.editor.code == self._generated_text:
            with suppress(Error):  # Unfinished steps have no text yet.
                update = self._from_steps()
                self._generated_text = shell_text(update, indent="") if update else ""
                self.editor.replace_code(self._generated_text)
        self.changed.emit()
