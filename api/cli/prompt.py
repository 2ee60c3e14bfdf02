"""The shell's interactive prompt."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from mapfold.core.credentials import has_credentials
from mapfold.core.errors import Error
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch

_HISTORY_LINES = 1000


class Prompt:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._lines: list[str] = []
        self._matches: list[str] = []

    def repeat(self) -> None:
        """Until `exit`, `quit()` or the end of the input."""
        print('Type "help" for help, and "exit" to leave.')
        with self._line_editing(), _handling(signal.SIGTERM, lambda *unused: sys.exit(130)):
            while self._shell.exit_status is None:
                try:
                    with _handling(signal.SIGINT, signal.default_int_handler):
                        text = self._read()
                except KeyboardInterrupt:
                    print()
                except EOFError:
                    print()
                    return
                else:
                    self._run(text)

    def _read(self) -> str:
        """Two empty lines end an input whose brackets do not close."""
        self._lines = [input("> ")]
        while not self._shell.is_complete("\n".join(self._lines)) and self._lines[-2:] != ["", ""]:
            self._lines.append(input("... "))
        text, self._lines = "\n".join(self._lines), []
        return text

    def _run(self, text: str) -> None:
        watch = Watch(log=partial(print, flush=True))
        try:
            with _handling(signal.SIGINT, lambda *unused: watch.cancel()):
                self._shell.run(text, watch)
        except Error as error:
            print(error, file=sys.stderr)

    @contextmanager
    def _line_editing(self) -> Iterator[None]:
        if sys.platform == "win32" or not find_spec("readline"):
            yield
            return
        import readline

        def complete(word: str, index: int) -> str | None:
            if not index:
                self._find_matches(readline.get_line_buffer()[: readline.get_endidx()], word)
            return self._matches[index] if index < len(self._matches) else None

        readline.set_completer(complete)
        readline.set_completer_delims(" \t\n()[]{},;:=+-*/<>!&|?'\"`")
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
        readline.set_history_length(_HISTORY_LINES)
        history = Path.home() / ".mapfold_history"
        with suppress(OSError):  # The prompt works without a history too.
            history.touch(mode=0o600)
            readline.read_history_file(history)
        try:
            yield
        finally:
            for index in reversed(range(readline.get_current_history_length())):
                if has_credentials(readline.get_history_item(index + 1) or ""):
                    readline.remove_history_item(index)
            with suppress(OSError):
                readline.write_history_file(history)

    def _find_matches(self, line: str, word: str) -> None:
        """readline replaces all of `word`, which need not start where the shell's names do."""
        text = "\n".join([*self._lines, line])
        self._matches = []
        with suppress(Error):
            start, names = self._shell.completions(text, Watch())
            self._matches = [(text[:start] + name)[len(text) - len(word) :] for name in names]


@contextmanager
def _handling(number: int, handler: Callable[..., object]) -> Iterator[None]:
    previous = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)
