"""One entry of the Problems list, and what the check says of the job as a whole."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from mapfold.core.insight.check.report import Way
from mapfold.core.javascript.source import SourcePlace


@dataclass(frozen=True)
class ProblemAction:
    """A button of a problem. One that `edits` the script is a fix, and the others only look."""

    caption: str
    call: Callable[[], object] = field(compare=False)
    edits: bool = False
    subject: str = ""  # What `call` acts on, so that a row with another is made anew.


@dataclass(frozen=True)
class Problem:
    """`severity` is that of a `Mark`. Backticks mark code, except in the message of an error.

    `step` is the number of the step that it is about. A stale one was found before the last change.
    """

    severity: str
    title: str
    message: str
    place: SourcePlace | None = None
    ways: tuple[Way, ...] = ()
    advice: str = ""
    is_stale: bool = False
    actions: tuple[ProblemAction, ...] = ()
    step: int | None = None
    kind: str = ""  # That of a hint, a check's finding or an odd value.
    stage: str | None = None  # The function that a hint or an odd value is in.


@dataclass(frozen=True)
class Verdict:
    """How far the check got, and what it `tried`. Only a clean one is green."""

    title: str
    tried: str
    is_clean: bool = False
    is_quick: bool = False
