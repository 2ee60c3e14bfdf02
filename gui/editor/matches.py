"""Finding a text or a regular expression, within a time limit, and what replaces each match."""

from __future__ import annotations

import re
from itertools import islice

import regex
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.patterns import compiled, time_limited

MOST_MATCHES = 100_000

_REFERENCE = re.compile(r"[$\\](?P<number>\d)|\$<(?P<name>\w+)>|\$[&$]|\\[nt\\]")
_ESCAPES = {"$$": "$", r"\n": "\n", r"\t": "\t", "\\\\": "\\"}


class TextSearch(Struct, frozen=True):
    text: str
    is_pattern: bool = False
    exact_case: bool = False
    whole_words: bool = False

    def matches(self, source: str) -> list[regex.Match[str]]:
        if not self.text:
            return []
        pattern = self.text if self.is_pattern else re.escape(self.text)
        options = "m" if self.exact_case else "mi"
        search = compiled(pattern, options)  # An error quotes the pattern as it was typed.
        if self.whole_words:
            search = compiled(rf"(?<![\p{{L}}\w$])(?:{pattern})(?![\p{{L}}\w$])", options)
        with time_limited() as seconds:
            found = list(islice(search.finditer(source, timeout=seconds / 4), MOST_MATCHES + 1))
        if len(found) > MOST_MATCHES:
            raise Error(ErrorCode.BadValue, f"there are over {MOST_MATCHES:,} matches")
        return found

    def replacement(self, match: regex.Match[str], template: str) -> str:
        """As in JavaScript, a reference to a group that the pattern lacks is plain text."""

        def meaning(reference: re.Match[str]) -> str:
            if reference[0] in _ESCAPES:
                return _ESCAPES[reference[0]]
            try:
                return match[reference["name"] or int(reference["number"] or 0)] or ""
            except IndexError:
                return reference[0]

        return _REFERENCE.sub(meaning, template) if self.is_pattern else template
