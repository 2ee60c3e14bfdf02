"""What a check found, and what it tried."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["state", "shape", "re-reduce", "order", "single-value"]


@dataclass(frozen=True)
class Finding:
    """A fault, with a counterexample. `key` is that of the row that changes.

    Where the counterexample makes a function fail, `stage` and `line` say where.
    """

    kind: Kind
    summary: str
    counterexample: str
    cure: str
    key: Any
    stage: str | None = None
    line: int | None = None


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
