"""Editing one input of the shell in a terminal: several lines, the history and completion."""

from __future__ import annotations

import os
import sys
from typing import TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import DummyOutput, create_output
from prompt_toolkit.utils import get_cwidth, is_dumb_terminal

from mapfold.core.errors import Error
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch

_PROMPT, _CONTINUATION, _INDENT = "> ", "... ", "    "
_COMPLETION_MILLISECONDS = 5000


class InputEditor:
    """A prompt_toolkit session with the shell's keys."""

    def __init__(self, shell: Shell, history: History) -> None:
        self._shell = shell
        self._completer = _ShellCompleter(shell)
        screen = sys.stdout if sys.stdout.isatty() else sys.stderr
        self._echo = None if _can_draw_on(screen) else _PlainEcho(screen)
        # Nothing here needs the cursor's row, and a terminal that does not tell it costs seconds.
        os.environ.setdefault("PROMPT_TOOLKIT_NO_CPR", "1")
        self._session: PromptSession[str] = PromptSession(
            _PROMPT,
            prompt_continuation=_CONTINUATION,
            multiline=True,
            history=history,
            enable_history_search=True,
            enable_suspend=True,
            completer=self._completer,
            complete_while_typing=False,
            key_bindings=self._key_bindings(),
            output=DummyOutput() if self._echo else create_output(screen),
        )
        if echo := self._echo:
            self._session.app.after_render += lambda app: echo.show(app.current_buffer.text)

    def read(self) -> str:
        """Raises `KeyboardInterrupt` for Ctrl+C, and `EOFError` for Ctrl+D."""
        try:
            return self._session.prompt()
        finally:
            if self._echo:
                self._echo.end()

    def _key_bindings(self) -> KeyBindings:
        keys, is_typing = KeyBindings(), has_focus(DEFAULT_BUFFER)
        keys.add("enter", filter=is_typing)(self._enter)
        keys.add("escape", "enter", filter=is_typing)(self._add_line)
        keys.add("tab", filter=is_typing)(self._tab)
        return keys

    def _enter(self, event: KeyPressEvent) -> None:
        """Two empty lines end an input whose brackets do not close."""
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif buffer.text.replace(" ", "").endswith("\n\n") or self._shell.is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            self._add_line(event)

    def _add_line(self, event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    def _tab(self, event: KeyPressEvent) -> None:
        """It waits for the names, which keys typed ahead would otherwise overtake."""
        buffer = event.current_buffer
        if buffer.complete_state:
            buffer.complete_next()
        elif not buffer.document.current_line_before_cursor.strip():
            buffer.insert_text(_INDENT)
        elif found := self._completer.get_completions(buffer.document, CompleteEvent()):
            shared = _shared_start([each.text for each in found])
            buffer.insert_text(shared[-found[0].start_position :])
            if len(found) > 1 and not self._echo:
                buffer.start_completion()


class _ShellCompleter(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> list[Completion]:
        before = document.text_before_cursor
        try:
            start, names = self._shell.completions(before, Watch().within(_COMPLETION_MILLISECONDS))
        except Error:
            return []
        return [Completion(name, start - len(before)) for name in names]


class _PlainEcho:
    """Shows an input with no escape sequences, for a terminal that is dumb or a program's."""

    def __init__(self, screen: TextIO) -> None:
        self._screen = screen
        self._shown = ""

    def show(self, text: str) -> None:
        wanted = _PROMPT + text.replace("\n", "\n" + _CONTINUATION)
        same = len(_shared_start([self._shown, wanted]))
        erased, self._shown = self._shown[same:], wanted
        change = "\n" + wanted if "\n" in erased else "\b \b" * get_cwidth(erased) + wanted[same:]
        print(change, end="", file=self._screen, flush=True)

    def end(self) -> None:
        self._shown = ""
        print(file=self._screen, flush=True)


def _shared_start(texts: list[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 (they are no paths)


def _can_draw_on(screen: TextIO) -> bool:
    """A pseudo-terminal that a program drives has no size."""
    try:
        return os.get_terminal_size(screen.fileno()).columns > 0 and not is_dumb_terminal()
    except OSError:
        return False
