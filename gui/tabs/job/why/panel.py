"""The answer to Why?: the cause in words, its document, and the ways on from there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.places import is_nested
from mapfold.core.causes.cause import Cause
from mapfold.core.insight.preview.focus import AtDocument
from mapfold.core.values.types import MISSING, Document
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.lines import Line, Span, code, link, remark, shown
from mapfold.gui.tabs.job.insight.panel import Panel

_GAP = Span("     ")


class Explanation(Struct, frozen=True):
    """A cause, with its document if that still exists."""

    cause: Cause
    document: Document | None


class WhyPanel(Panel[Explanation]):
    doing = "Following the value back"
    invitation = ("No value followed", "Click Why? beside an odd value in the rows.")

    def __init__(
        self,
        result: AsyncResult[Explanation],
        run: Callable[[], object],
        debug: Callable[[Cause], object],
        parent: QWidget,
    ) -> None:
        super().__init__(result, run, parent)
        self._debug = debug

    def show_answer(self, answer: Explanation) -> None:
        self.show_lines(self._lines(answer))

    def _follow_job(self) -> None:
        """The links hold only for the job that was asked about."""
        self.present()

    def _lines(self, answer: Explanation) -> Iterator[Line]:
        cause = answer.cause
        yield Line(_with_code(f"{cause.cell}.", "muted"))
        yield Line(_with_code(cause.reason, "text"), above=6)
        if not self.result.is_stale and (ways := list(self._ways(cause))):
            yield Line(tuple(span for way in ways for span in (way, _GAP)), above=10)
        if cause.document is not MISSING:
            yield Line((remark("The document"),), above=12)
            yield code(shown(_simple_fields_first(answer.document or {"_id": cause.document}), 600))

    def _ways(self, cause: Cause) -> Iterator[Span]:
        if cause.place and not cause.place.file:
            yield link(f"Go to {cause.place}", partial(self.context.go_to, cause.place.line))
        for caption, call in cause_links(self.context, cause, self._debug).items():
            yield link(caption, call)


def cause_links(
    context: JobContext, cause: Cause, debug: Callable[[Cause], object]
) -> dict[str, Callable[[], object]]:
    """The ways to look into a cause, by their captions."""
    links: dict[str, Callable[[], object]] = {}
    if cause.call:
        links["Open in the debugger"] = partial(debug, cause)
    if cause.document is not MISSING:
        focus = AtDocument(cause.document)
        links["Preview this document"] = partial(context.preview, focus, cause.step)
    return links


def _with_code(text: str, colour: str) -> tuple[Span, ...]:
    pieces = enumerate(re.split(r"`([^`\n]+)`", text))
    return tuple(Span(piece, colour, is_code=bool(at % 2)) for at, piece in pieces if piece)


def _simple_fields_first(document: Document) -> Document:
    """A name or a title says most about which document it is."""
    return dict(sorted(document.items(), key=lambda field: is_nested(field[1])))
