"""A mongo shell over any `Database`. Its variables live in a worker process."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript import input_text
from mapfold.core.javascript.files import check_script_size
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.script.reading import read_script
from mapfold.core.shell.bridge import ShellHost
from mapfold.core.shell.completion import complete
from mapfold.core.shell.worker import ShellWorker
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker


class Shell:
    """A shell session, which any thread may use, one at a time.

    `last_job` is the latest map/reduce that `run` saw, even one that failed. `exit_status` is
    what the latest input gave to `quit`, or None if it did not call that.
    """

    def __init__(self, database: Database, name: str | None = None) -> None:
        self.last_job: Job | None = None
        self.exit_status: int | None = None
        self._database = database
        self._host = ShellHost(database, name or database.default_database)
        self._worker: Worker | None = None

    @property
    def database_name(self) -> str:
        return self._host.database_name

    def run(self, text: str, watch: Watch) -> None:
        """Run `text` as if typed at the prompt. Values and `print` go to `watch.log`."""
        self._host.job_script = ""
        try:
            self._execute(text, watch, is_script=False)
        finally:
            if self._host.job_script:
                self.last_job = None
                with suppress(Error):  # Such as a call that has no map function.
                    self.last_job = read_script(self._host.job_script).job

    def run_script(self, text: str, watch: Watch) -> None:
        """Only what a script prints is shown, and its `let` and `const` end with it."""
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
            self._worker = Worker(
                self._host, ShellWorker, self.database_name, self._database.is_remote
            )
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
