"""A hint about a job."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.insight.quick_fixes.fix import QuickFix


@dataclass(frozen=True)
class Hint:
    """A likely mistake in a job.

    `kind` is missing-field, no-return, scope, precision, portability, this,
    absent-field, object-sum or text-sum.
    `line` counts within the text of `stage`. `variable` is the name that belongs in scope.
    """

    kind: str
    message: str
    stage: str | None = None
    line: int | None = None
    variable: str | None = None
    fix: QuickFix | None = None
