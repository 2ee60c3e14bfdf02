"""Versions and section numbers, in which 1.1 and 1.10 differ although the numbers do not."""

from __future__ import annotations

import re
from collections import Counter

_DOTTED = re.compile(r"\d+\.(0|[1-9]\d*)")  # No version is 1.00 or 1.05.
_MOST_CODES = 10_000
_FIXED_SHARE = 0.9


class DottedCodes:
    """A detector of two cells in a numeric column that would become the same number."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self._places: Counter[int] = Counter()
        self._clash: tuple[int, str, str] | None = None
        self._are_quantities = False

    def see(self, line: int, text: str) -> None:
        if self._are_quantities or text.isdigit():
            return
        match = _DOTTED.fullmatch(text)
        if not match or len(self._spellings) > _MOST_CODES:
            self._are_quantities = True
            return
        self._places[len(match[1])] += 1
        earlier = self._spellings.setdefault(text.rstrip("0"), text)
        if earlier != text and not self._clash:
            self._clash = (line, text, earlier)

    @property
    def clash(self) -> tuple[int, str, str] | None:
        """The line and text of a code, and an earlier code that is the same number."""
        if self._are_quantities or not self._clash:
            return None
        [(places, count)] = self._places.most_common(1)
        are_amounts = places > 1 and count >= _FIXED_SHARE * self._places.total()
        return None if are_amounts else self._clash
