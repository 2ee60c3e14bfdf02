"""Running a script in the shell, with its steps handed to the caller."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from mapfold.core.command_effects import MAP_REDUCE
from mapfold.core.database import Database, DatabaseView
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.pipelines.exact import exact_fields, exact_options
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.mapreduce.job import Job
from mapfold.core.shell.session import Shell
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# It gives the reply that the script gets, or None to end the script there.
StepHandler = Callable[[Step], Document | None]

_MARK = "$step"  # On the command of a pipeline's or a query's own call: the lines that sent it.


def intercept(
    database: Database, script: Script, text: str, on_step: StepHandler, watch: Watch
) -> None:
    """Run `text`, which is the script or its beginning. Other commands go to `database`.

    A step that fails ends the script whatever it catches, since later steps need its rows.
    """
    _Interceptor(database, script, on_step, watch).run(text)


class _Interceptor(DatabaseView):
    def __init__(
        self, database: Database, script: Script, on_step: StepHandler, watch: Watch
    ) -> None:
        super().__init__(database)
        self._script = script
        self._on_step = on_step
        self._watch = watch
        self._script_watch = watch.branch()
        self._shell = Shell(self, script.database, script.folder, is_job=True)
        self._steps_taken = 0
        self._calls_taken: set[object] = set()
        self._failure: Error | None = None

    def run(self, text: str) -> None:
        try:
            with closing(self._shell):
                self._shell.run_script(text, self._script_watch)
        except Error as error:
            self._watch.check()
            if not self._script_watch.cancelled:
                raise _as_script_error(error) from None
        if self._failure:
            raise self._failure
        if status := self._shell.exit_status:
            raise Error(ErrorCode.JSInterpreterFailure, f"the script called quit({status})")

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        try:
            if next(iter(command), "") not in MAP_REDUCE and _MARK not in command:
                return self._parent.command(command, watch and self._watch)
            if reply := self._take_step(dict(command)):
                return reply
        except Error as error:
            if not error.details.get("endsScript"):
                raise
            self._failure = error
        self._script_watch.cancel()
        raise Error(ErrorCode.Interrupted, "stopped")

    def _take_step(self, command: Document) -> Document | None:
        outline, is_query = self._script.outline, _MARK in command
        lines, is_loaded = (
            (tuple(command.pop(_MARK)), False) if is_query else self._shell.call_stack
        )
        line = lines[0] if lines else 1
        calls = [each for each in outline.calls if line in each.lines and not is_loaded]
        calls = outline.step_calls if is_query else calls
        # Of calls that share a line, it is most likely the first that has not run yet.
        call = min(calls, key=lambda each: each.node in self._calls_taken, default=None)
        outlines = {name: outline_of(text) for name, text in self._shell.loaded.items()}
        outlines = {"": outline, **outlines}
        step = Step(
            self._steps_taken, Job(), call.lines[0] if call else line, call, outlines, lines
        )
        self._steps_taken += 1
        self._calls_taken.add(call and call.node)
        if command["$db"] == self.default_database and not self._script.connection:
            del command["$db"]
        if is_query and call:
            command |= exact_fields(outline, call, command)
        elif len(calls) == 1:
            command |= exact_options(calls[0], command)
        try:
            kind = PipelineJob if is_query else Job
            step = replace(step, job=kind.of_command(command, self._script.connection))
            return self._on_step(step)
        except Error as error:
            located = step.locate(error)
            details = located.details | {"endsScript": True}
            raise Error(located.code, located.message, details) from None


def _as_script_error(error: Error) -> Error:
    if "line" not in error.details:
        return error
    details = error.details | {"stage": "script", "place": SourcePlace(error.details["line"])}
    return Error(error.code, f"script, {error}", details)
