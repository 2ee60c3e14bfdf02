"""A mongo shell over any `Database`. Its variables live in a worker process."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript import input_text
from mapfold.core.javascript.files import check_script_size
from mapfold.core.shell.bridge import CallStack, Screen, ShellHost
from mapfold.core.shell.completion import complete
from mapfold.core.shell.worker import ShellWorker
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker


class Shell:
    """A shell session, which any thread may use, one at a time.

    `load` reads from `folder`. `last_job` is the latest map/reduce command that it sent, even one
    that failed. `exit_status` is what the latest input gave to `quit`, or None if it did not call
    that. If the script `is_job`, `undefined` in a map/reduce's query is null, as in mongosh.
    """

    def __init__(
        self,
        database: Database,
        name: str | None = None,
        folder: Path = Path(),
        *,
        is_job: bool = False,
    ) -> None:
        self.exit_status: int | None = None
        self._database = database
        self._host = ShellHost(database, name or database.default_database, folder, is_job)
        self._worker: Worker | None = None

    @property
    def database_name(self) -> str:
        return self._host.database_name

    @property
    def screen(self) -> Screen:
        """A front end sets its fields, which are called on the thread that runs the input."""
        return self._host.screen

    @property
    def has_result(self) -> bool:
        """Whether it has printed something that `toTable()` can show."""
        return self._host.has_result

    @property
    def last_job(self) -> Document | None:
        return self._host.last_job

    @property
    def call_stack(self) -> CallStack:
        """What led to `last_job`."""
        return self._host.call_stack

    @property
    def loaded(self) -> dict[str, str]:
        """The text of each file that `load` has read."""
        return self._host.loaded

    def run(self, text: str, watch: Watch) -> None:
        """Run `text` as if typed at the prompt. Values and `print` go to `watch.log`."""
        self._execute(text, watch, is_script=False)

    def run_script(self, text: str, watch: Watch) -> None:
        """Only what a script prints is shown."""
        self._execute(text, watch, is_script=True)

    def is_complete(self, text: str) -> bool:
        return input_text.is_complete(text)

    def completions(self, text_before_cursor: str, watch: Watch) -> tuple[int, list[str]]:
        """Each name could replace `text_before_cursor[start:]`."""
        database = self._database.use(self.database_name)
        return complete(
            text_before_cursor, database, lambda path: self._call(watch, "members", path), watch
        )

    def close(self) -> None:
        """Forget the variables. The database stays open."""
        if self._worker:
            self._worker.close()
            self._worker = None
        self._host.has_result = False
        self._host.close_cursors()

    def _execute(self, text: str, watch: Watch, is_script: bool) -> None:
        check_script_size(text.encode(errors="replace"))
        self.exit_status = None
        ending = self._call(watch, "execute", text, is_script)
        if not ending:
            return
        watch.check()
        if "status" in ending:
            self.exit_status = ending["status"]
            return
        line, reason = ending["line"], ending["reason"]
        code = ending.get("code", ErrorCode.JSInterpreterFailure)
        details = {"stage": "shell", "line": line, "reason": reason}
        raise Error(code, f"line {line}: {reason}", details)

    def _call(self, watch: Watch, method: str, *arguments: object) -> Any:
        watch.check()
        self._host.follow(watch)
        if not self._worker:
            place = self.database_name, self._database.is_remote, self._database.hosts
            self._worker = Worker(self._host, ShellWorker, *place)
            self._worker.on_request = self._host.answer
        try:
            return self._worker.call(method, *arguments)
        except BaseException as error:  # Whatever it was, the worker is in the middle of a call.
            self.close()
            if not isinstance(error, Error):
                raise
            reason = error.details.get("reason", error.message)
            message = f"{reason}; the shell has restarted, and its variables are gone"
            raise Error(error.code, message, {"restarted": True}) from None
