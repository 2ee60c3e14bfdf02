"""The prompt's history, in a file that only its owner can read and that holds no password.

Each input is a line `#`, followed by its own lines, each after a `+`. Mapfold 0.1 wrote bare lines
through readline. Any of those may be part of a login, so only the ones that start a call are kept.
"""

from __future__ import annotations

import os
import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from prompt_toolkit.history import History

from mapfold.core.credentials import has_credentials, without_credentials

KEPT_INPUTS = 1000
_OWNER_ONLY = 0o600
_ENTRY = re.compile(r"^#\n((?:\+.*\n)+)|^(db\.[^\\\n]+)$", re.MULTILINE)


class InputHistory(History):
    """The file's inputs, and those entered since. It works without the file too."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._inputs = self._prune_file()

    async def load(self) -> AsyncGenerator[str, None]:
        for text in self.load_history_strings():
            yield text

    def load_history_strings(self) -> Iterable[str]:
        return self._inputs[::-1]

    def get_strings(self) -> list[str]:
        return self._inputs

    def store_string(self, string: str) -> None:
        if not (text := string.rstrip()):
            return
        if has_credentials(text):
            self._inputs = without_credentials([*self._inputs, text])
            self._prune_file(text)
            return
        self._inputs.append(text)
        with suppress(OSError):
            self._write([text], "a")

    def append_string(self, string: str) -> None:
        self.store_string(string)

    def clear(self) -> None:
        """Raises `OSError` if the file keeps its inputs."""
        self._inputs = []
        self._write([], "w")

    def _prune_file(self, *unsaved: str) -> list[str]:
        """The file is read anew, since other shells add to it as well."""
        kept: list[str] = []
        with suppress(OSError):
            self._write([], "a")
            stored = self._path.read_text("utf-8", "replace")
            kept = without_credentials([*_parse(stored), *unsaved])[-KEPT_INPUTS:]
            if _format(kept) != stored:
                self._write(kept, "w")
        return kept

    def _write(self, inputs: list[str], mode: str) -> None:
        """In place, because the file may be a link: to the null device, for no history at all."""
        opener = partial(os.open, mode=_OWNER_ONLY)
        with open(self._path, mode, encoding="utf-8", errors="replace", opener=opener) as file:
            if self._path.is_file():
                with suppress(OSError):  # Some file systems have no permissions.
                    self._path.chmod(_OWNER_ONLY)
            file.write(_format(inputs))


def _format(inputs: list[str]) -> str:
    return "".join("#\n+" + text.replace("\n", "\n+") + "\n" for text in inputs)


def _parse(stored: str) -> list[str]:
    entries = _ENTRY.findall(stored + "\n")
    return [group[1:-1].replace("\n+", "\n") if group else line for group, line in entries]
