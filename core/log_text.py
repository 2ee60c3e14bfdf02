"""What JavaScript printed, as text that also knows the call of a job that printed it."""

from __future__ import annotations

from typing import Any, NamedTuple


class LogOrigin(NamedTuple):
    """A stage, and the `_id` of its document or its key. `step` is the script's, from 0."""

    stage: str
    subject: Any
    step: int = 0


class _LogText(str):
    __slots__ = ("origin",)
    origin: LogOrigin


def with_origin(text: str, origin: LogOrigin | None) -> str:
    if not origin:
        return text
    marked = _LogText(text)
    marked.origin = origin
    return marked


def origin_of(text: str) -> LogOrigin | None:
    return text.origin if isinstance(text, _LogText) else None
