"""A pipeline tab's stages, the one at the caret, and the edits that add, move and switch them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor

from mapfold.core.errors import Error
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.script.stage_editing import (
    with_stage_added,
    with_stage_switched,
    with_stages_swapped,
)
from mapfold.core.javascript.script.stages import ListedStage, listed_stages, written_stages
from mapfold.core.jobs.pipelines.job import OUTPUT_STAGES, PipelineJob
from mapfold.core.jobs.pipelines.templates import new_stage
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.signals import TypedSignal
from mapfold.gui.tabs.script.document import ScriptDocument

Fields = dict[str, list[str]]


class Stages(QObject):
    """`position` is that of the current one among `all`. A caret outside them leaves it as it is.

    `fields` has those that go into each stage of the run, as far as previews have shown them.
    """

    listed = Signal()
    moved = Signal()  # The current stage is another, or is elsewhere.
    refused = TypedSignal[Error]()

    def __init__(self, document: ScriptDocument, editor: ScriptEditor) -> None:
        super().__init__(document)
        self.all: list[ListedStage] = []
        self.position = 0
        self.fields: dict[int, Fields] = {}
        self._document, self._editor = document, editor
        document.outlined.connect(self._list)
        document.step_changed.connect(self._list)
        editor.caret_moved.connect(self._follow_caret)
        self._list()

    @property
    def current(self) -> ListedStage | None:
        return self.all[self.position] if self.position < len(self.all) else None

    @property
    def job(self) -> PipelineJob | None:
        """None unless the script, as it now is, gives one."""
        document = self._document
        is_valid = document.is_settled and not document.error
        return document.job if is_valid and isinstance(document.job, PipelineJob) else None

    def fields_at_caret(self) -> Fields:
        """The bands have followed the typing, while `all` may be that of an earlier text."""
        line, current = self._editor.caret_line, self.current
        bands = [band for band in self._editor.bands if band.kind == "stage"]
        index = sum(band.last_line < line for band in bands)
        is_within = any(band.first_line <= line <= band.last_line for band in bands)
        return self._fields_before(current.index if current and is_within else index)

    def choose(self, position: int) -> None:
        self.position = position
        if self.current and (written := self.current.written):
            self._put_caret(written.start)
        self.position = position  # One piece of text may give several stages.
        self.moved.emit()

    def enabled_actions(self) -> Handlers:
        if not (current := self.current) or (place := current.place) is None:
            return {}
        switch = partial(with_stage_switched, place=place)
        handlers = {Action.SWITCH_STAGE: partial(self._edit, switch, place)}
        for action, other in ((Action.STAGE_UP, place - 1), (Action.STAGE_DOWN, place + 1)):
            if any(each.place == other for each in self.all):
                swap = partial(with_stages_swapped, place=min(place, other))
                handlers[action] = partial(self._edit, swap, other)
        return handlers

    def add(self, name: str) -> None:
        """After the current stage, but one that writes stays last."""
        current = self.current
        place = index = 0
        if current and current.place is not None:
            is_after = current.name not in OUTPUT_STAGES
            place, index = current.place + is_after, current.index + (is_after and current.is_on)
        place = len(self.all) if name in OUTPUT_STAGES else place
        code = new_stage(name, self._fields_before(index))
        self._edit(partial(with_stage_added, place=place, code=code), place)

    def _fields_before(self, index: int) -> Fields:
        return self.fields.get(max((n for n in self.fields if n <= index), default=0), {})

    def _edit(self, change: Callable[[str], str], place: int) -> None:
        """As one step to undo. The caret then goes to the stage at `place`."""
        editor = self._editor.editor
        try:
            text = change(editor.text.source)
        except Error as error:
            self.refused.emit(error)
            return
        editor.change_source(text)
        stages = written_stages(outline_of(text))
        self._put_caret(stages[min(place, len(stages) - 1)].start)
        self._document.outline_now()

    def _put_caret(self, byte: int) -> None:
        editor = self._editor.editor
        offset = len(editor.text.source.encode(errors="replace")[:byte].decode(errors="ignore"))
        cursor = QTextCursor(editor.document())
        cursor.setPosition(next(editor.text.positions([offset])))
        editor.show_cursor(cursor)
        editor.setFocus()

    def _list(self) -> None:
        outline = outline_of(self._document.outline.text.replace("\r\n", "\n"))
        self.all = listed_stages(outline, job.stages if (job := self.job) else None)
        self._text = outline.text
        self.position = min(self._position_at_caret(), max(len(self.all) - 1, 0))
        self.listed.emit()

    def _follow_caret(self) -> None:
        if (position := self._position_at_caret()) != self.position:
            self.position = position
            self.moved.emit()

    def _position_at_caret(self) -> int:
        editor = self._editor.editor
        source, line = editor.text.source, editor.caret_line
        written = {n: each.written for n, each in enumerate(self.all) if each.written}
        if source != self._text:
            return self.position
        offset = editor.text.offset_of(editor.textCursor().position())
        byte = len(source[:offset].encode(errors="replace"))
        near = [n for n, each in written.items() if each.first_line <= line <= each.last_line]
        begun = [n for n in near if written[n].start <= byte]
        found = begun[-1] if begun else near[0] if near else self.position
        return self.position if written.get(self.position) == written.get(found) else found
