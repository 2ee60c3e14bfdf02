"""An imported file's text, read within limits."""

from __future__ import annotations

import io
from collections.abc import Callable

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES

_LONGEST_LINE = 2 * MAX_DOCUMENT_BYTES  # A table doubles its quotes.
_UNWRITTEN = "\0" * 8
_STEP_CHARACTERS = 1 << 15


class TextStream(io.TextIOWrapper):
    """Text that refuses a line without end before it fills the memory."""

    refusal: Callable[[str, int, int], Error]
    step: Callable[[], None]
    _lines = 0
    _since_step = 0

    def whole_lines(self, size: int) -> list[str]:
        """So many characters and the rest of their line, far sooner than line by line."""
        lines = io.StringIO(self.read(size), newline="").readlines()
        self._lines += len(lines)
        if lines and not lines[-1].endswith("\n"):
            self._lines -= 1
            rest = lines.pop() + self.readline()
            lines += io.StringIO(rest, newline="").readlines()
            self._check_end(rest)
        for _ in range(0, size, _STEP_CHARACTERS):
            self.step()
        return lines

    def _check_end(self, line: str) -> None:
        if line.endswith(_UNWRITTEN):
            reason = "the file ends in zero bytes; did its download or copy fail?"
            raise self.refusal(reason, self._lines, ErrorCode.FailedToParse)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(_LONGEST_LINE if size < 0 else size)
        self._lines += 1
        if len(line) == _LONGEST_LINE:
            reason = "a document may take 16 MB, and this line takes more"
            raise self.refusal(reason, self._lines, ErrorCode.BSONObjectTooLarge)
        self._check_end(line)
        self._since_step += len(line)
        if self._since_step > _STEP_CHARACTERS:  # Blank lines reach no other check.
            self._since_step = 0
            self.step()
        return line
