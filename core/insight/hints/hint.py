"""A hint about a job."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Hint:
    """A likely mistake in a job.

    `kind` is missing-field, null-key, nan, no-return, scope, precision or portability.
    `line` counts within the text of `stage`. `variable` is the name that belongs in scope.
    """

    kind: str
    message: str
    stage: str | None = None
    line: int | None = None
    variable: str | None = None
