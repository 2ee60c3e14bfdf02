"""The choices that a reader of code has, and what it reports beside the terms."""

from __future__ import annotations

from dataclasses import dataclass, field

from mapfold.core.javascript.ir.refusal import SourceLine
from mapfold.core.javascript.ir.rules.idioms import Idiom
from mapfold.core.javascript.ir.shapes import Shape


@dataclass(frozen=True)
class Strategy:
    """The choices that reading has. Each gives exact terms, under guards of its own.

    With `speculates`, a `+` is taken to add or to join by its operands' usual kinds, instead of
    deciding for each value. A back end that checks its results in another way needs no guards.
    One that takes only exact terms saves time with `stops_when_inexact`.

    With `for_folding`, `emit` checks the values. So the names in them count as plain, and a
    NumberLong as convertible to a number, although no term says to which.
    """

    idioms: tuple[Idiom, ...]
    speculates: bool = False
    keeps_guards: bool = True
    stops_when_inexact: bool = False
    for_folding: bool = False


@dataclass
class Usage:
    """What a function does that its terms need not show."""

    changes_first: bool = False
    listed: list[Shape] = field(default_factory=list)  # Objects that it asks for their fields.
    tries: list[SourceLine] = field(default_factory=list)
    throws: list[SourceLine] = field(default_factory=list)  # Those that nothing catches.
