"""What a check found, and what it tried."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from mapfold.core.insight.quick_fixes.fix import QuickFix

Kind = Literal["state", "shape", "re-reduce", "order", "single-value"]


class Way(NamedTuple):
    """One way to work out a row, as code or in words, and what it gives."""

    work: str
    result: str


@dataclass(frozen=True)
class Finding:
    """A fault, with a counterexample. `key` is that of the row that changes.

    Where the counterexample makes a function fail, `stage` and `line` say where. `ways` is the
    counterexample as two lines: the plain way, and one that gives another row.
    """

    kind: Kind
    summary: str
    counterexample: str
    cure: str
    key: Any
    stage: str | None = None
    line: int | None = None
    ways: tuple[Way, ...] = ()
    culprit: str = "reduce"  # The function to mend.
    fix: QuickFix | None = None


@dataclass(frozen=True)
class CheckReport:
    """A check's result. Faults overlap, so `findings` holds only the first kind that shows.

    `is_partial` is whether only some of the input was seen, and `was_cut_short` whether the clock
    ended the check. `has_tried_reduce` is false if no key had values to try it on. `tried` says
    all this in words.
    """

    findings: tuple[Finding, ...]
    tried: str
    is_partial: bool = False
    was_cut_short: bool = False
    has_tried_reduce: bool = True
