"""Why code has no term, or a term has no form in a back end, and where."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode


class SourceLine(NamedTuple):
    """A part of the job, and a line within it.

    In a function of `scope` that the line calls, `helper` is that function's text and line.
    `node` is the code itself, in either.
    """

    stage: str
    line: int = 1
    helper: tuple[str, int] | None = None
    node: Node | None = None


class Untranslatable(Error):
    """A refusal, with `stage`, `line` and `reason` in its `details`."""

    def __init__(self, where: SourceLine, reason: str, **more: Any) -> None:
        details = {"stage": where.stage, "line": where.line, "reason": reason, **more}
        details |= {"helper": where.helper} if where.helper else {}
        message = f"{where.stage}, line {where.line}: {reason}"
        super().__init__(ErrorCode.CommandNotSupported, message, details)
        self.where = where


class NoRuleError(Exception):
    """Raised where the line is not known. Whoever knows it raises `Untranslatable` instead."""


@contextmanager
def refusing_in(stage: str) -> Iterator[None]:
    """Put a refusal that has no line on the first of a stage."""
    try:
        yield
    except NoRuleError as error:
        raise Untranslatable(SourceLine(stage), str(error)) from None
    except RecursionError:
        raise Untranslatable(SourceLine(stage), "this function is nested too deeply") from None
