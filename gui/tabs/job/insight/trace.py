"""Where one result row came from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mapfold.core.insight.preview.focus import AtDocument, AtKey
from mapfold.core.insight.trace.tracing import Trace, TraceSource
from mapfold.core.mapreduce.job import out_mode_of
from mapfold.core.wording import counted
from mapfold.gui.tabs.job.insight.calls import finalize_lines, reduce_lines
from mapfold.gui.tabs.job.insight.lines import (
    ARROW,
    Line,
    Span,
    code,
    heading,
    link,
    listed,
    plain,
    prose,
    remark,
    shown,
)
from mapfold.gui.tabs.job.insight.panel import Panel

_FEW_SOURCES = 6  # So that reduce and finalize are in view at first.
_GLIMPSE = 44


class TracePanel(Panel[Trace]):
    verb = "Run again"
    doing = "Tracing"
    invitation = ("No row traced", "Run the job and select a row, to see the documents behind it.")

    def show_answer(self, answer: Trace) -> None:
        self.show_lines(self._lines(answer, _FEW_SOURCES))

    def _lines(self, trace: Trace, most: int) -> Iterator[Line]:
        follow = link("Preview this key", partial(self.context.preview, AtKey(trace.key)))
        yield Line((Span("Row ", is_bold=True), *code(shown(trace.key), "  ").spans, follow))
        if (asked := self.result.asked) and (mode := out_mode_of(asked.job)) in (
            "merge",
            "reduce",
        ):
            kept = "rows" if mode == "merge" else "values"
            yield prose(f"The output also keeps {kept} from before, which are not traced.", "muted")
        amount = f"{counted(trace.document_count, 'document')} emitted "
        yield heading("map", "map", remark(amount + counted(trace.value_count, "value")))
        for source in trace.sources[:most]:
            yield from self._source_lines(source)
        if most < len(trace.sources):
            show_all = partial(self._show_all, trace)
            yield Line((link(f"Show {len(trace.sources) - most:,} more", show_all),))
        elif rest := trace.document_count - len(trace.sources):
            yield prose(f"and {counted(rest, 'more document')}", "muted")
        if trace.reduce:
            yield from reduce_lines(trace.reduce)
        if trace.finalize:
            yield from finalize_lines(trace.finalize)
        if trace.failure:
            yield from self.failure_lines(trace.failure)

    def _source_lines(self, source: TraceSource) -> Iterator[Line]:
        id_ = source.document.get("_id")
        choose = partial(self.context.preview, AtDocument(id_))
        is_single = source.value_count == 1
        values = shown(source.values[0]) if is_single else listed(source.values, source.value_count)
        yield code(link(f"_id: {shown(id_, 60)}", choose, is_code=True), ARROW, values, above=4)
        if rest := {name: value for name, value in source.document.items() if name != "_id"}:
            yield code(plain(shown(rest, _GLIMPSE), "comment"), above=0)

    def _show_all(self, trace: Trace) -> None:
        self.sheet.show_lines(self._lines(trace, len(trace.sources)))
