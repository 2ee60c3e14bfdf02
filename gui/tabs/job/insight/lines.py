"""What a sheet shows, as plain data. No markup is parsed, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mapfold.core.browsing.cells import excerpt
from mapfold.core.wording import shortened
from mapfold.gui.documents.listing import TOKENS

_TOKEN = re.compile(TOKENS)
_LONGEST_VALUE = 240
_LONGEST_TEXT = 20_000


@dataclass(frozen=True)
class Span:
    """A piece of text in one of the theme's colours. One with a `call` is a link."""

    text: str
    colour: str = "text"
    is_code: bool = False
    is_bold: bool = False
    call: Callable[[], object] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Line:
    """A paragraph, `above` pixels below the last. One that `hangs` is indented where it wraps."""

    spans: tuple[Span, ...]
    above: int = 4
    hangs: bool = False

    def dimmed(self) -> Line:
        spans = (replace(span, colour="faint", call=None) for span in self.spans)
        return replace(self, spans=tuple(spans))


def heading(title: str, colour: str = "text", *remarks: Span) -> Line:
    return Line((Span(title, colour, is_bold=True), Span("  "), *remarks), above=12)


def prose(text: str, colour: str = "text") -> Line:
    return Line((Span(shortened(text, _LONGEST_TEXT), colour),))


def remark(text: str) -> Span:
    return Span(text, "muted")


def link(text: str, call: Callable[[], object], *, is_code: bool = False) -> Span:
    return Span(text, "accent", is_code, call=call)


def code(*pieces: str | Span, above: int = 2) -> Line:
    """Strings are coloured as values are."""
    spans = [
        span for piece in pieces for span in ([piece] if isinstance(piece, Span) else _lex(piece))
    ]
    return Line(tuple(spans), above, hangs=True)


def plain(text: str, colour: str = "muted") -> Span:
    return Span(shortened(text, _LONGEST_TEXT), colour, is_code=True)


def shown(value: Any, limit: int = _LONGEST_VALUE) -> str:
    """JavaScript has one kind of number, so a whole one has no ".0" here."""
    return _TOKEN.sub(
        lambda token: token[0].removesuffix(".0") if token["number"] else token[0],
        excerpt(value, limit),
    )


def listed(values: Sequence[Any], total: int, room: int = 120) -> str:
    """As many whole values as fit in about `room` characters, out of `total`."""
    texts: list[str] = []
    for value in values:
        room -= len(text := shown(value)) + 2
        if texts and room < 0:
            break
        texts.append(text)
    return f"[{', '.join([*texts, '…'] if len(texts) < total else texts)}]"


def _lex(text: str) -> list[Span]:
    text, spans, position = shortened(text, _LONGEST_TEXT), [], 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup:
            spans += [
                plain(text[position : match.start()], "text"),
                plain(match[0], match.lastgroup),
            ]
            position = match.end()
    return [*spans, plain(text[position:], "text")]
