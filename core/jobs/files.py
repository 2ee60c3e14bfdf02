"""A job's file, which is saved in place with the encoding and line ends that it has."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import Self

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.files import decode_source, read_content
from mapfold.core.store.replacement import replacing

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class ScriptFile:
    """A file as it was last read or written."""

    path: Path
    content: bytes = b""
    modified: datetime | None = field(default=None, compare=False)  # Of one that was read.

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, read_content(path), datetime.fromtimestamp(path.stat().st_mtime, UTC))

    @property
    def text(self) -> str:
        """With `\\n` for every line end."""
        return _LINE_END.sub("\n", decode_source(self.content, str(self.path))[0])

    def is_changed_on_disk(self) -> bool:
        return self.path.exists() and read_content(self.path) != self.content

    def write(self, text: str) -> ScriptFile:
        """Replace the file, whole or not at all. Lines that are as they were keep their bytes."""
        old, encoding = decode_source(self.content, str(self.path))
        if encoding.lower() == "utf-16":  # Which would write this computer's byte order.
            is_big = self.content.startswith(codecs.BOM_UTF16_BE)
            text, old, encoding = f"\ufeff{text}", f"\ufeff{old}", f"utf-16-{'lb'[is_big]}e"
        try:
            content = _with_line_ends(text, old).encode(encoding)
        except UnicodeEncodeError as error:
            letter, line = error.object[error.start], error.object.count("\n", 0, error.start) + 1
            message = (
                f"{self.path.name} is in {encoding}, which has no {letter!r} (line {line}); "
                "write it as a \\u escape, or save the job as a new file"
            )
            raise Error(ErrorCode.BadValue, message) from None
        try:
            if self.path.exists():
                self.path.open("ab").close()  # Replacing would succeed on a read-only file.
            with replacing(self.path.resolve()) as file:
                file.write(content)
        except OSError as error:
            message = f"cannot write {self.path}: {error.strerror}"
            raise Error(ErrorCode.FileStreamFailed, message) from None
        return ScriptFile(self.path, content)


def _with_line_ends(text: str, old: str) -> str:
    """New lines get the line end that most old ones have."""
    old_ends = _LINE_END.findall(old)
    usual = Counter(old_ends or ["\n"]).most_common(1)[0][0]
    lines = text.split("\n")
    ends = [usual] * (len(lines) - 1)
    if len(set(old_ends)) > 1:
        for was, now, size in _unchanged(_LINE_END.split(old)[:-1], lines[:-1]):
            ends[now : now + size] = old_ends[was : was + size]
    for number in range(1, len(ends)):
        if (ends[number - 1], lines[number], ends[number]) == ("\r", "", "\n"):
            ends[number] = "\r\n"  # Or else the two would be read as one.
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))


def _unchanged(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Runs of lines that keep their ends. A diff alone may pair a line with a like one nearby."""
    if len(old) == len(new):
        return [(0, 0, len(old))]
    return list(SequenceMatcher(None, old, new).get_matching_blocks())
