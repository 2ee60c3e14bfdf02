"""The values in a JSON file, in any kind of Extended JSON.

The standard decoder takes one document at a time from a sliding window of text. Unlike orjson
and ijson, it shows repeated names and oversized numbers to the caller, and it reads NaN. A
document that it stumbles on may be in the shell's syntax, which is slower to read.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.json_values import JsonValues
from mapfold.core.transfer.readers.shell_text import (
    SHELL_NOISE,
    ShellValues,
    has_more_values,
    value_end,
)
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.types import MAX_DOCUMENT_BYTES

_CHUNK = 1 << 18
_LONGEST_DOCUMENT = 8 * MAX_DOCUMENT_BYTES  # Escapes and indentation make text longer than BSON.
_LONGEST_TOKEN = 16  # An error this near the window's end may only mean that a token is cut.
_GAP = re.compile(r"[\s,\ufeff]*")
_MOST_VALUES = MAX_DOCUMENT_BYTES // 5  # So many need a type, a NUL and three bytes of name each.
_SHELL_SIGNS = re.compile(r"/[/*]|\+|-\d\d-\d\dT")
_NAME = re.compile(r"""("(?:[^"\\\n]|\\.)*+"|'[^'\\\n]*'|[\w$]+)\s*:""")
_BOUNDARY = re.compile(r'\},?(?:\n[ \t]*\{| ?\{"[^"]{1,40}")')
_HALF = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")

_CAUSES = {
    r"/\*": "this comment does not end",
    r"#": "a comment starts with //",
    r"[“”‘’]": 'JSON needs straight double quotes (")',  # noqa: RUF001
    r",?\s*[}\]]": "a bracket does not match",
}
_DECODER_CAUSES = {
    "Expecting ','": "a comma or a closing bracket is missing",
    "Expecting ':'": "a colon is missing",
    "Invalid control": "a text lacks its closing quote, or holds a raw line break or tab",
    "Invalid \\": "a backslash in a text must be doubled",
}


class Scanner:
    """A reader of one value at a time, which passes over commas and a shell's noise."""

    def __init__(self, source: ImportSource, stream: IO[str], line: int = 1) -> None:
        self._source = source
        self._stream = stream
        self._window = ""
        self._at = 0
        self.line = line
        self._more_line = 0
        values = JsonValues(lambda text: source.note(text, self.line))
        self._shell = ShellValues(values)
        self._decode = values.decoder().raw_decode

    def peek(self) -> str:
        """The character that starts the next value or ends its container; at the end, none."""
        while (character := self._next_character()) not in ("{", ""):
            if not self._skip_noise():
                break
        return character

    def elements(self) -> Iterator[str]:
        """The first character of each element of the array ahead. The caller reads the element."""
        start = self.line
        self._at += 1
        while (character := self.peek()) != "]":
            if not character:
                reason = f"the file ends before the array from line {start} does; is it cut short?"
                raise self._source.error(reason, self.line)
            yield character
        self._at += 1

    def names(self) -> Iterator[str]:
        """Each name in the object ahead. The caller reads or skips its value."""
        self._expect_document()
        self._at += 1
        while (character := self.peek()) != "}":
            if not character:
                raise self._cut_short()
            if not (name := _NAME.match(self._window, self._at)):
                raise self._syntax_error(self._at, "a field's name is expected")
            text: str = self._value()[0] if character == '"' else name[1].strip("'")
            self._move(self._at + len(name[0]))
            yield text
        self._at += 1

    def document(self) -> Record:
        self._expect_document()
        self._more_line = 0
        start = self.line
        record = Record(*self.value())
        if type(record.document) is not dict:
            raise self._source.error("this is a single value, not a document", start)
        return record

    def value(self) -> tuple[int, int, Any]:
        """The next value's line, its length in the file, and itself."""
        if not self.peek():
            raise self._cut_short()
        value, end = self._value()
        found = self.line, end - self._at, value
        self._move(end)
        return found

    def bare_documents(self) -> Iterator[Record]:
        """All that is left, which has to be documents with not even a comment between them."""
        while character := self._next_character():
            if character != "{":
                raise self._syntax_error(self._at, "a document, {…}, is expected")
            yield self.document()

    def boundary(self) -> str | None:
        """What lies between the last document and the next, from `}` to `{` or its first name."""
        end = self._window.rfind("}", 0, self._at)
        found = _BOUNDARY.match(self._window, end) if end >= 0 else None
        return found[0] if found and self._window.find("{", end) == self._at else None

    def take(self, size: int, boundary: str) -> str:
        """Pass over about so much text, up to the `{` of a `boundary`. Empty if there is none."""
        self._source.advance("importing")
        text = self._window[self._at :] + self._stream.read(size)
        found = text.rfind(boundary)
        self._window, self._at = text, 0
        self._move(found + boundary.index("{") if found >= 0 else 0)
        return text[: self._at]

    def give_back(self, text: str) -> None:
        """Undo the latest `take`s."""
        self._window, self._at = text + self._window[self._at :], 0
        self.line -= text.count("\n")

    def skip_value(self) -> None:
        self._move(self._value_end())

    def finish(self) -> None:
        if self._more_line:
            self._source.note("the shell had more documents than it printed", self._more_line)

    def _expect_document(self) -> None:
        if self.peek() != "{":
            raise self._syntax_error(self._at, "a document, {…}, is expected")

    def _skip_noise(self) -> bool:
        if len(self._window) - self._at < _CHUNK // 2:
            self._extend()
        while True:
            noise = SHELL_NOISE.match(self._window, self._at)
            is_comment = self._window.startswith("/*", self._at)
            is_cut = noise.end() == len(self._window) if noise else is_comment
            if not (is_cut and self._extend()):
                break
        if not (noise := SHELL_NOISE.match(self._window, self._at)):
            return False
        if noise["more"]:
            self._more_line = self.line
        if noise["prompt"]:
            self._source.note("passed over the shell's prompts and commands", self.line)
        self._move(noise.end())
        return True

    def _next_character(self) -> str:
        while True:
            gap = _GAP.match(self._window, self._at)
            assert gap
            self._move(gap.end())
            if self._at < len(self._window) or not self._extend():
                return self._window[self._at : self._at + 1]

    def _move(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to

    def _extend(self) -> bool:
        pending = len(self._window) - self._at
        self._source.advance("importing")
        if pending >= _LONGEST_DOCUMENT or has_more_values(self._window[self._at :], _MOST_VALUES):
            reason = "a document may take 16 MB, and this one takes more"
            raise self._source.error(reason, self.line, ErrorCode.BSONObjectTooLarge)
        more = self._stream.read(max(_CHUNK, min(pending, _LONGEST_DOCUMENT - pending)))
        self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _value(self) -> tuple[Any, int]:
        try:
            return self._document()
        except RecursionError:
            raise self._source.error(TOO_DEEP, self.line, ErrorCode.Overflow) from None

    def _without_halves(self, text: str) -> str:
        """JavaScript cuts texts in the middle of an emoji, and UTF-8 cannot hold the half."""
        whole = _HALF.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
        if whole != text:
            self._source.note("half a character, as of a cut emoji, became \ufffd", self.line)
        return whole

    def _document(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._decode(self._window, self._at)
                if self._window.find("\\u", self._at, end) >= 0:
                    text = self._window[self._at : end]
                    if (whole := self._without_halves(text)) != text:
                        value = self._decode(whole)[0]
                return value, end
            except json.JSONDecodeError as error:
                problem, offset = error.msg, error.pos - self._at
            except Error as error:
                raise self._source.error(error.message, self.line, error.code) from None
            open_text = problem.startswith("Unterminated")
            near_end = len(self._window) - self._at - offset < _LONGEST_TOKEN
            if not ((open_text or near_end) and self._extend()):
                break
        position = self._at + offset
        if open_text or (near_end and not self._window[position:].strip()):
            raise self._cut_short()
        cause = next((text for m, text in _DECODER_CAUSES.items() if problem.startswith(m)), None)
        is_curly = self._window[position] in "“‘"  # noqa: RUF001
        if is_curly or (cause and not _SHELL_SIGNS.match(self._window, position)):
            raise self._syntax_error(position, cause or problem)
        return self._shell_document()

    def _value_end(self) -> int:
        while not (end := value_end(self._window, self._at)):
            if not self._extend():
                raise self._cut_short()
        return end

    def _shell_document(self) -> tuple[Any, int]:
        end = self._value_end()
        try:
            return self._shell.document(self._without_halves(self._window[self._at : end])), end
        except Error as error:
            line = self.line + error.details.get("line", 1) - 1
            raise self._source.error(error.message, line, error.code) from None

    def _cut_short(self) -> Error:
        reason = "the file ends in the middle of this document; is it cut short?"
        return self._source.error(reason, self.line)

    def _syntax_error(self, position: int, otherwise: str) -> Error:
        line = self.line + self._window.count("\n", self._at, position)
        found = self._window[position : position + 30].partition("\n")[0]
        cause = next((text for sign, text in _CAUSES.items() if re.match(sign, found)), otherwise)
        place = f", at {found}" if found else ""
        start = f" (in the document from line {self.line})" if line != self.line else ""
        return self._source.error(cause + place + start, line)
