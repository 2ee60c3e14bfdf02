"""The latest result of each of a script's steps, whether it is stale, and its baseline."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.rows import Rows
from mapfold.core.jobs.execution import Outcome
from mapfold.core.jobs.script import Script, Step
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.query.pipeline.views import InputState
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument


class Baseline(Struct, frozen=True):
    """Rows to compare later ones with."""

    title: str
    rows: Rows


@dataclass(eq=False)
class FinishedStep:
    """A step that has run. `snapshot` has its rows as they were, unless they are too many to keep.

    `input_state` is that of its input in a workspace, and None on a server.
    """

    script: Script
    step: Step
    outcome: Outcome
    input_state: InputState | None
    snapshot: Rows | None = None
    has_new_input: bool = False
    has_new_files: bool = False  # Of those that the script loads.
    finished: datetime = field(default_factory=datetime.now)

    @property
    def baseline(self) -> Baseline | None:
        title = f"Run at {self.finished:%H:%M:%S}"
        return Baseline(title, self.snapshot) if self.snapshot else None


class StepResults(QObject):
    """Results stay until a later run of their step has replaced them."""

    changed = Signal()
    replaced = TypedSignal[int]()  # This step has new rows, or a new baseline.

    def __init__(self, state: WindowState, document: ScriptDocument) -> None:
        super().__init__(document)
        self.pinned: dict[int, Baseline] = {}
        self._state, self._document = state, document
        self._latest: dict[int, FinishedStep] = {}
        self._previous: dict[int, Baseline | None] = {}
        self._looking = LatestTask(state.background, self)
        state.contents.changed.connect(self._look_at_inputs)
        document.step_changed.connect(self.changed)
        document.loaded_file_changed.connect(self._note_new_files)

    def __contains__(self, number: int) -> bool:
        return number in self._latest

    @property
    def current(self) -> FinishedStep | None:
        return self.of(self._document.number)

    def of(self, number: int) -> FinishedStep | None:
        return self._latest.get(number)

    def baseline(self, number: int) -> Baseline | None:
        """The pinned rows, or else those of the run before."""
        return self.pinned.get(number) or self._previous.get(number)

    def pin(self, number: int, baseline: Baseline | None) -> None:
        self.pinned.pop(number, None)
        if baseline:
            self.pinned[number] = baseline
        self.replaced.emit(number)

    def add(self, finished: FinishedStep) -> None:
        number, job = finished.step.number, finished.step.job
        self._previous[number] = self._latest[number].baseline if number in self else None
        self._latest[number] = finished
        for later in self._latest.values():  # On a server, this is the only way to know.
            if later.step.number > number and later.step.job.collection == job.out_collection:
                later.has_new_input = True
        self._document.adopt(finished.script, finished.step)
        self.replaced.emit(number)
        self.changed.emit()

    def staleness(self, number: int) -> str:
        """Why a step's rows may no longer be what it would give, or nothing."""
        document, finished = self._document, self._latest.get(number)
        if not finished:
            return ""
        if finished.script != document.script or finished.has_new_files:
            now = document.steps[number] if number < len(document.steps) else None
            if document.error or not now or _code_of(now) != _code_of(finished.step):
                return "The code has changed since this run."
        return "The input has changed since this run." if finished.has_new_input else ""

    def _note_new_files(self) -> None:
        for finished in self._latest.values():
            finished.has_new_files = True

    def _look_at_inputs(self) -> None:
        history = self._state.workspace.history
        local = [each for each in self._latest.values() if each.input_state]

        def states(watch: Watch) -> list[InputState]:
            return [history.input_state(input_of(each.step.job)) for each in local]

        if local:
            self._looking.start(states, partial(self._compare, local))

    def _compare(self, steps: list[FinishedStep], states: list[InputState]) -> None:
        for finished, state in zip(steps, states, strict=True):
            finished.has_new_input = state != finished.input_state
        self.changed.emit()


def _code_of(step: Step) -> tuple[Job, list[str]]:
    """A step, and the lines up to its call, since set-up and earlier steps make its input."""
    last = step.call.lines[-1] if step.call else step.line
    lines = step.outlines[""].text.split("\n")[:last]
    for name, outline in step.outlines.items():
        lines += outline.text.split("\n") if name else []
    code = (line.strip() for line in lines)
    return step.job, [line for line in code if line and not line.startswith("//")]
