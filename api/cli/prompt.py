"""The shell's interactive prompt."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from prompt_toolkit.shortcuts import clear

from mapfold.cli.history import InputHistory
from mapfold.cli.input_editor import InputEditor
from mapfold.core.errors import Error
from mapfold.core.shell.session import Shell
from mapfold.core.signals import ending_signals, handling
from mapfold.core.watch import Watch

_GREETING = 'Type "help" for help, "clear history" to forget all inputs, and "exit" to leave.'


class Prompt:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        shell.screen.clear = clear
        self._history = InputHistory(Path.home() / ".mapfold_history")
        self._editor = InputEditor(shell, self._history)

    def repeat(self) -> None:
        """Until `exit`, `quit()` or the end of the input."""
        print(_GREETING, flush=True)
        endings = [number for number in ending_signals() if number != signal.SIGINT]
        with handling(endings, lambda *unused: sys.exit(130)), suppress(EOFError):
            while self._shell.exit_status is None:
                with suppress(KeyboardInterrupt):
                    self._run(self._editor.read())

    def _run(self, text: str) -> None:
        if text.rstrip("; \n").split() == ["clear", "history"]:
            self._clear_history()
            return
        watch = Watch(log=partial(print, flush=True))
        try:
            with handling([signal.SIGINT], lambda *unused: watch.cancel()):
                self._shell.run(text, watch)
        except Error as error:
            print(error, file=sys.stderr)

    def _clear_history(self) -> None:
        try:
            self._history.clear()
        except OSError as error:
            print(f"cannot clear {error.filename}: {error.strerror}", file=sys.stderr)
        else:
            print("The history is empty.", flush=True)
