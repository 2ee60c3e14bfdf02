"""The job that a pipeline was translated from."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Origin:
    """Step number `step` of the job with this `author`, which may be the file at `path`.

    `text` and `parameters` are the job's as they were then, for when it is gone.
    """

    author: str
    title: str
    step: int
    text: str
    path: str = ""
    parameters: dict[str, str] = field(default_factory=dict, hash=False)
    notes: list[str] = field(default_factory=list, hash=False)
    allows_gaps: bool = False
