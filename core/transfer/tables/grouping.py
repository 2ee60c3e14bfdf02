"""Digits in groups, which may be a number's thousands or the parts of a code."""

from __future__ import annotations

import re

_QUAD = re.compile(r"\d{1,3}(\.\d{3}){3}")
_SPACED = re.compile(r"\d{1,3}( \d{3})+")


class DigitGroups:
    """How a numeric column groups its digits. `example` is its first grouped cell."""

    def __init__(self) -> None:
        self.example: tuple[int, str] | None = None
        self._spaced = False
        self._widths: set[int] = set()
        self._has_others = False

    def see(self, line: int, text: str) -> None:
        self._spaced = self._spaced or " " in text
        if self._has_others:
            return
        if text.isdigit():
            self._widths.add(len(text))
        elif _SPACED.fullmatch(text) or _QUAD.fullmatch(text):
            self._widths.add(len(text.replace(" ", "")))
            self.example = self.example or (line, text)
        else:
            self._has_others = True

    @property
    def proves_spaces(self) -> bool:
        """Unlike telephone numbers, amounts have signs, fractions or different widths."""
        return self._spaced and (self._has_others or len(self._widths) > 1)

    def is_code(self, spaces_proven: bool) -> bool:
        if self._has_others or not self.example:
            return False
        return not (self._spaced and (spaces_proven or self.proves_spaces))
