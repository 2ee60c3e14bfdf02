"""The shell's half in the worker process."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.shell.ejson import from_extended_json, to_extended_json
from mapfold.core.shell.steps import ShellStep, script_edits, steps
from mapfold.core.workers.parent import ask_parent

# Printing waits for the parent too, so a slow reader holds the script back instead of a queue.
_REQUESTS = ("print", "command", "load", "clear", "table", "noteCall", "noteDatabase", "noteResult")
_CONVERSIONS: dict[str, Callable[..., object]] = {
    "toExtendedJson": to_extended_json,
    "fromExtendedJson": from_extended_json,
}


class ShellWorker(Interpreter):
    def __init__(self, database_name: str, is_on_server: bool, hosts: str) -> None:
        services = {name: partial(ask_parent, name) for name in _REQUESTS}
        super().__init__("shell", services={**services, **_CONVERSIONS}, extra_edits=script_edits)
        self.run("start", json.dumps(database_name), is_on_server, json.dumps(hosts))

    def execute(self, text: str, is_script: bool) -> Any:
        """None if it ran to its end; otherwise `{status}` for `quit`, or `{line, reason, code}`."""
        self.run("beginInput")
        for step in steps(text, is_script):
            if ending := self._finish(step):
                return json.loads(ending)
        return json.loads(self.run("endInput", 1) or "null")

    def _finish(self, step: ShellStep) -> Any:
        """Evaluate a step, and then all that it has put off with promises and timers."""
        ending = self.run("evaluate", json.dumps(step.code), step.line, step.echo)
        while not ending:
            self.run_promise_jobs()
            ending = self.run("reportRejection", step.line)
            if ending or not self.run("hasTimers"):
                break
            ending = self.run("runNextTimer", step.line)
        return ending

    def members(self, path: list[str]) -> Any:
        return json.loads(self.run("members", json.dumps(path)))
