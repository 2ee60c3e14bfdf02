"""JavaScript as a program in another language, the host, holds it in a string."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct


class HostValue(Struct, frozen=True):
    """An expression that the host puts into the string."""

    expression: str

    def __str__(self) -> str:
        """Outside quotes this is a syntax error, so it cannot be overlooked."""
        return f"${{{self.expression.strip().removeprefix('$')}}}"


Piece = str | HostValue


class QuotedCode(NamedTuple):
    """A string, the variable that holds it, and the host's text of the scope that goes with it."""

    pieces: list[Piece]
    name: str = ""
    scope: str = ""

    @property
    def text(self) -> str:
        return "".join(map(str, self.pieces))
