"""A tab's script, and what reading and evaluating it have found. It has no widgets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.kinds import ScriptKind, kind_shown
from mapfold.core.javascript.script.outline import Outline, outline_of
from mapfold.core.javascript.script.writing import collection_path
from mapfold.core.jobs.evaluation import Evaluation, evaluate
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.file_watcher import FileWatcher

_PAUSE_MS = 40
_EXAMINED_STEPS = 20

_Answer = tuple[Evaluation, dict[int, list[str]]]


class ScriptDocument(QObject):
    """The script as it is being edited, and the step that the tab shows, `number`.

    While the text is half typed, `outline` and `steps` stay those of the last text that had them,
    and `error` says what is wrong. If a job's text becomes a pipeline or a query, or the reverse,
    it has no steps, and `other_kind` says what it is.
    """

    edited = Signal()  # The text, a parameter or the place of the data.
    outlined = Signal()
    loaded_file_changed = Signal()
    step_changed = Signal()  # The steps, the current one, or `error`.

    def __init__(self, state: WindowState, script: Script, kind: ScriptKind) -> None:
        super().__init__()
        self.kind = kind
        self.other_kind: ScriptKind | None = None
        self.script = script
        self.outline = outline_of(script.text)
        self.steps: list[Step] = []
        self.error: Error | None = None
        self.needs_reads = False
        self.unscoped: dict[int, list[str]] = {}  # By step: the names that its `scope` lacks.
        self.number = max(len(self._calls) - 1, 0)
        self._state = state
        self._may_read_server = False
        self._evaluated: Script | None = None
        self._ran: Script | None = None
        self._waiting: list[Callable[[], object]] = []
        self._task = LatestTask(state.background, self)
        self._pause = debounced(self, _PAUSE_MS, self._read)
        self._loaded = FileWatcher(self)
        self._loaded.changed.connect(self.loaded_file_changed)
        self._loaded.changed.connect(self.evaluate_again)
        self._read()

    @property
    def is_settled(self) -> bool:
        """Whether `steps` and `error` are about the script as it now is."""
        return self._evaluated == self.script

    @property
    def runnable(self) -> Script:
        """The script, without values for parameters that its text no longer has."""
        return _runnable(self.script)

    @property
    def step_count(self) -> int:
        return len(self.steps) or len(self._calls)

    @property
    def step(self) -> Step | None:
        return self.steps[self.number] if self.number < len(self.steps) else None

    @property
    def job(self) -> Job:
        return self.step.job if self.step else Job(connection=self.script.connection)

    @property
    def lacks_input(self) -> bool:
        """Whether the script still has the blank of a new job in place of a collection."""
        blank = collection_path("", "")
        return any(f"{blank}.{verb}(" in self.script.text for verb in ("mapReduce", "aggregate"))

    @property
    def is_library(self) -> bool:
        """Whether the script only defines names, as a file that others load does."""
        has_no_step = self.error and self.error.details.get("noStep")
        return bool(has_no_step and self.outline.assignments.all and not self._calls)

    @property
    def call(self) -> CallSite | None:
        """The current step's call in `outline`."""
        index = self.call_index(self.number)
        return None if index is None else self._calls[index]

    @property
    def source(self) -> Namespace | None:
        """The current step's input, as the text spells it or else as it was evaluated."""
        if call := self.call:
            start = self.script.database or self.database.default_database
            name, home = self.outline.collection(call).value, self.outline.database(call, start)
            if type(name) is str and home:
                return Namespace(home, name, self.script.connection)
        return input_of(self.job) if self.step else None

    @property
    def database(self) -> Database:
        """The workspace, or the script's server."""
        return self._state.servers.database_of(
            Namespace(DEFAULT_DATABASE, "", self.script.connection)
        )

    @property
    def _calls(self) -> list[CallSite]:
        outline = self.outline
        return outline.calls if self.kind == "job" else list(filter(None, [outline.query_call]))

    def path_of(self, loaded: str) -> Path:
        """The file that the script loads under this name."""
        return self.script.folder / loaded.replace("\\", "/")

    def call_index(self, number: int) -> int | None:
        """Which of the outline's calls runs a step. In a loop, one call runs several."""
        index: int | None = number
        if number < len(self.steps):
            step = self.steps[number]
            index = step.outlines[""].step_calls.index(step.call) if step.call else None
        return index if index is not None and index < len(self._calls) else None

    def change(self, script: Script) -> None:
        if script != self.script:
            self._may_read_server &= script.connection == self.script.connection
            self.script = script
            self._task.abandon()
            self._pause.start()
            self.edited.emit()

    def choose_step(self, number: int) -> None:
        if number != self.number:
            self.number = number
            self.step_changed.emit()

    def choose_call(self, index: int) -> None:
        """Go to the first step that one of the outline's calls runs."""
        numbers = range(max(len(self.steps), len(self._calls)))
        if self.call_index(self.number) != index:
            self.choose_step(next((n for n in numbers if self.call_index(n) == index), self.number))

    def when_evaluated(self, then: Callable[[], object]) -> None:
        """Call `then` once the steps are up to date. This counts as permission to read a server."""
        self._may_read_server = True
        if self.is_settled and not self.needs_reads:
            then()
        else:
            self._waiting.append(then)
            self._read()

    def outline_now(self) -> None:
        """After an edit that the next command builds on, such as moving a stage."""
        self._pause.stop()
        self._take_outline(outline_of(self.script.text))

    def evaluate_again(self) -> None:
        """For when the data, or a file that the script loads, may have changed."""
        self._evaluated = None
        self._task.abandon()
        self._pause.start()

    def adopt(self, script: Script, step: Step) -> None:
        """Take a step as a run has found it, with the time and the data of that run."""
        is_own_kind = isinstance(step.job, PipelineJob) != (self.kind == "job")
        if script == self.script and step.number <= len(self.steps) and is_own_kind:
            self._ran = script
            self._set_steps([*self.steps[: step.number], step, *self.steps[step.number + 1 :]])
            self.step_changed.emit()

    def _read(self) -> None:
        self._pause.stop()
        text = self.script.text
        self._task.start(lambda _: outline_of(text), self._take_outline)

    def _take_outline(self, outline: Outline) -> None:
        if outline is not self.outline and (self.outline.is_broken or not outline.is_broken):
            self.outline = outline
            if not outline.is_broken:  # Or else a parameter may be what is half typed.
                self.script = self.runnable
            self.number = min(self.number, max(len(self._calls), len(self.steps), 1) - 1)
            self.outlined.emit()
        may_read = self._may_read_server or not self.script.connection
        work = partial(_evaluate, self.database, self.script, may_read)
        self._task.start(work, partial(self._take_evaluation, self.script))

    def _take_evaluation(self, script: Script, answer: _Answer) -> None:
        found, self.unscoped = answer
        self._evaluated, self.error, self.needs_reads = script, found.error, found.needs_reads
        # Some steps are reached only by a run, whose writes take place.
        kept = self.steps[len(found.steps) :] if found.error or script == self._ran else []
        kind = _kind_found(script, found) or self.kind
        self.other_kind = kind if (kind == "job") != (self.kind == "job") else None
        self.kind = self.kind if self.other_kind else kind
        self._set_steps([] if self.other_kind else found.steps + kept)
        last = max(self.step_count, 1) - 1
        self.number = min(self.number, last) if self.kind == "job" else last
        self.step_changed.emit()
        waiting, self._waiting = self._waiting, []
        for then in waiting:
            then()

    def _set_steps(self, steps: list[Step]) -> None:
        self.steps = steps
        names = steps[-1].outlines if steps else {}
        self._loaded.watch([self.path_of(name) for name in names if name])


def _runnable(script: Script) -> Script:
    names = outline_of(script.text).parameter_nodes if script.parameters else {}
    known = {name: typed for name, typed in script.parameters.items() if name in names}
    return replace(script, parameters=known)


def _kind_found(script: Script, found: Evaluation) -> ScriptKind | None:
    """Without a step, the text tells, unless a file that it loads may have a map/reduce."""
    if found.steps:
        job = found.steps[-1].job
        if not isinstance(job, PipelineJob):
            return "job"
        return "query" if job.verb == "find" else "pipeline"
    outline = outline_of(script.text)
    is_unclear = outline.is_broken or (not outline.calls and "load" in script.text)
    return None if is_unclear else kind_shown(outline)


def _evaluate(database: Database, script: Script, may_read: bool, watch: Watch) -> _Answer:
    found = evaluate(database, _runnable(script), watch, may_read=may_read)
    return found, {step.number: step.unscoped_names() for step in found.steps[:_EXAMINED_STEPS]}
