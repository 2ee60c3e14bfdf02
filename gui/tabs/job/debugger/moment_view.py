"""What is known at one moment: watches and variables, over the call stack, emits and printing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from mapfold.core.insight.debugger.scopes import VariableScope
from mapfold.core.insight.debugger.values import ValuePreview
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.debugger.inspector import FrameSnapshot, Inspector
from mapfold.gui.tabs.job.debugger.value_tree import Row, ValueTree, note
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.veil import Veil

_PATIENCE_MS = 150
_MOST_ROWS = 50  # Of the stack, the emits and the printed lines.
_SECTIONS = {
    "Variables": (VariableScope.OUTCOME, VariableScope.LOCAL, VariableScope.THIS),
    "Outer variables": (VariableScope.CLOSURE,),
    "Globals": (VariableScope.GLOBAL,),
}


class MomentView(QWidget):
    def __init__(self, inspector: Inspector, parent: QWidget) -> None:
        super().__init__(parent)
        self._inspector = inspector
        self._answers: dict[str, ValuePreview] = {}  # As last shown, and at the moment before that.
        self._earlier: dict[str, ValuePreview] = {}
        self._answered: FrameSnapshot | None = None
        self.variables = ValueTree("Watches and variables", inspector.fetch)
        self.history = ValueTree("Call stack and emits", inspector.fetch)
        self._veil = Veil(self.variables)
        self._waiting = debounced(self, _PATIENCE_MS, lambda: self._veil.say("Replaying the call…"))
        self.new_watch = QLineEdit(placeholderText="Watch an expression…")
        self.new_watch.setAccessibleName("New watch")
        self.new_watch.returnPressed.connect(self._add_watch)
        self._clear = link("Clear watches", lambda: inspector.set_watches(()))
        adding = frame("views", row(self.new_watch, self._clear), QMargins(8, 4, 8, 4))
        trees = splitter(Qt.Orientation.Vertical, (self.variables, 2), (self.history, 1))
        self.setLayout(column(adding, trees, grow=trees))
        self.setFocusProxy(self.variables)
        inspector.changed.connect(self._show)
        self._show()

    def _add_watch(self) -> None:
        if expression := self.new_watch.text().strip():
            self._inspector.set_watches([*self._inspector.watches, expression])
            self.new_watch.clear()

    def _show(self) -> None:
        self._clear.setVisible(bool(self._inspector.watches))
        if not (snapshot := self._inspector.snapshot):
            return
        self.history.show_sections(self._history(snapshot))
        # The last moment's values stay until this one's come, so that nothing jumps.
        if snapshot.variables is None:
            self._waiting.start()
        else:
            self._waiting.stop()
            self._veil.say("")
            watches = ("Watches", "", list(self._watches(snapshot)))
            self.variables.show_sections([watches, *self._variables(snapshot)])

    def _variables(self, snapshot: FrameSnapshot) -> Iterator[tuple[str, str, list[Row]]]:
        for title, scopes in _SECTIONS.items():
            own = [each for each in snapshot.variables or () if each.scope in scopes]
            yield title, "", [Row(v.name, v.value, v.before, (v.name,)) for v in own]

    def _watches(self, snapshot: FrameSnapshot) -> Iterator[Row]:
        if snapshot.answers is not None:
            if (last := self._answered) != snapshot:
                self._earlier = (
                    self._answers if last and last.recording is snapshot.recording else {}
                )
            self._answered, self._answers = (
                snapshot,
                dict(zip(snapshot.watches, snapshot.answers, strict=True)),
            )
        for expression in snapshot.watches:
            others = [each for each in snapshot.watches if each != expression]
            remove = partial(self._inspector.set_watches, others)
            if snapshot.answers is None:
                yield Row(expression, note("…"), remove=remove)
            else:
                value, old = self._answers[expression], self._earlier.get(expression)
                yield Row(
                    expression, value, None if old == value else old, (expression,), None, remove
                )

    def _history(self, snapshot: FrameSnapshot) -> Iterator[tuple[str, str, list[Row]]]:
        recording, stack = snapshot.recording, snapshot.recording.stack(snapshot.moment)
        frames = [
            Row(
                point.function_name,
                note(str(point.place)),
                click=partial(self._inspector.look, level),
                is_strong=level == snapshot.level,
            )
            for level, point in enumerate(map(recording.point, stack[:_MOST_ROWS]))
        ]
        yield "Call stack", _remark("innermost", len(frames), len(stack)), frames
        if recording.call.stage == "map":
            count = recording.emit_count(snapshot.moment)
            emits = [
                Row(each.shown_key.brief(), each.value, note("absent") if is_new else None)
                for each in recording.emits[:count][-_MOST_ROWS:]
                for is_new in [each.moment == snapshot.moment]
            ]
            which = "last" if count <= len(recording.emits) else "some"
            remark = _remark(which, len(emits), count) or (f"{count:,}" if count else "none yet")
            yield "Emits so far", remark, emits
        texts = [text for moment, text in recording.printed if moment <= snapshot.moment]
        numbered = list(enumerate(texts, 1))[-_MOST_ROWS:]
        lines = [Row(str(number), ValuePreview("text", text)) for number, text in numbered]
        yield "Printed so far", _remark("last", len(lines), len(texts)), lines


def _remark(which: str, shown: int, count: int) -> str:
    return f"{which} {shown} of {count:,}" if shown < count else ""
