"""Running a script in the shell, with its map/reduce calls handed to the caller."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from mapfold.core.command_effects import MAP_REDUCE
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.jobs.script import Script, SourcePlace, Step
from mapfold.core.mapreduce.job import Job
from mapfold.core.shell.session import Shell
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# It gives the reply that the script gets, or None to end the script there.
StepHandler = Callable[[Step], Document | None]


def intercept(
    database: Database, script: Script, text: str, on_step: StepHandler, watch: Watch
) -> None:
    """Run `text`, which is the script or its beginning. Other commands go to `database`.

    A step that fails ends the script whatever it catches, since later steps need its rows.
    """
    _Interceptor(database, script, on_step, watch).run(text)


class _Interceptor(Database):
    def __init__(
        self, database: Database, script: Script, on_step: StepHandler, watch: Watch
    ) -> None:
        self.is_remote, self.default_database = database.is_remote, database.default_database
        self._database = database
        self._script = script
        self._on_step = on_step
        self._watch = watch
        self._script_watch = watch.branch()
        self._shell = Shell(self, script.database, script.folder)
        self._steps: list[Step] = []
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
            if next(iter(command), "") not in MAP_REDUCE:
                return self._database.command(command, watch and self._watch)
            if reply := self._take_step(dict(command)):
                return reply
        except Error as error:
            if not error.details.get("endsScript"):
                raise
            self._failure = error
        self._script_watch.cancel()
        raise Error(ErrorCode.Interrupted, "stopped")

    def close(self) -> None:
        """The database is the caller's."""

    def _take_step(self, command: Document) -> Document | None:
        lines = self._shell.call_lines or [1]
        call = self._call_at(lines)
        loaded = {name: outline_of(text) for name, text in self._shell.loaded.items()}
        line = call.lines[0] if call else lines[0]
        step = Step(len(self._steps), Job(), line, call, {"": self._script.outline, **loaded})
        if command["$db"] == self.default_database and not self._script.connection:
            del command["$db"]
        try:
            job = Job.of_command(command, self._script.connection)
            self._steps.append(step := replace(step, job=job))
            return self._on_step(step)
        except Error as error:
            located = step.locate(error)
            details = located.details | {"endsScript": True, "step": step.number}
            raise Error(located.code, located.message, details) from None

    def _call_at(self, lines: list[int]) -> CallSite | None:
        """Of calls that share a line, the first that has not run yet."""
        for line in lines:
            if calls := [call for call in self._script.outline.calls if line in call.lines]:
                taken = [step.call for step in self._steps]
                return next((call for call in calls if call not in taken), calls[0])
        return None


def _as_script_error(error: Error) -> Error:
    if "line" not in error.details:
        return error
    details = error.details | {"stage": "script", "place": SourcePlace(error.details["line"])}
    return Error(error.code, f"script, {error}", details)
