"""Where one result row came from: a table of its emits, over its calls of reduce and finalize."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mapfold.core.insight.preview.focus import AtDocument, AtKey
from mapfold.core.insight.trace.tracing import Trace
from mapfold.core.mapreduce.job import out_mode_of
from mapfold.core.wording import counted
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.calls import finalize_lines, reduce_lines
from mapfold.gui.tabs.job.insight.emits import EmitTable
from mapfold.gui.tabs.job.insight.lines import Line, link, prose, shown
from mapfold.gui.tabs.job.insight.panel import Panel
from mapfold.gui.tabs.job.insight.sheet import Sheet
from mapfold.gui.widgets.layout import splitter

_KEPT = {"merge": "rows", "reduce": "values"}


class TracePanel(Panel[Trace]):
    doing = "Tracing"
    invitation = ("No row traced", "Run the job and select a row, to see the documents behind it.")

    def __init__(
        self, result: AsyncResult[Trace], ask: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(result, ask, parent)
        context = self.context
        self.emits = EmitTable(
            context.state.tasks, self.body, lambda id_: context.preview(AtDocument(id_))
        )
        self.calls = Sheet("Calls of reduce and finalize", self.body)
        self._page = splitter(Qt.Orientation.Vertical, (self.emits, 3), (self.calls, 2))
        self.body.addWidget(self._page)

    def show_answer(self, answer: Trace) -> None:
        rows = [
            {"_id": source.document.get("_id"), "value": value}
            | ({"this": source.read} if source.read else {})
            for source in answer.sources
            for value in source.values
        ]
        if rows and answer.sources[0].is_odd:
            rows[0]["value"] = _odd_fields_first(rows[0]["value"], rows[-1]["value"])
        nothing = f"No document emits the key {shown(answer.key, 60)} now."
        self.emits.show_emits(rows, _summary(answer, len(rows)), nothing)
        self.calls.show_lines(self._lines(answer))
        self.body.setCurrentWidget(self._page)

    def _lines(self, trace: Trace) -> Iterator[Line]:
        if trace.failure:
            yield from self.failure_lines(trace.failure)
        if trace.reduce:
            yield from reduce_lines(trace.reduce)
        if trace.finalize:
            yield from finalize_lines(trace.finalize)
        if (asked := self.result.asked) and (kept := _KEPT.get(out_mode_of(asked.job))):
            yield prose(f"The output also keeps {kept} from before, which are not traced.", "muted")
        yield Line((link("Preview this key", partial(self.context.preview, AtKey(trace.key))),), 8)


def _odd_fields_first(value: Any, usual: Any) -> Any:
    """The first row orders the columns, and a narrow pane shows only a few."""

    def is_usual(name: str) -> bool:
        part = value[name]
        is_broken = type(part) is float and not math.isfinite(part)
        return not is_broken and type(part) is type(usual.get(name, part))

    is_object = type(value) is dict and type(usual) is dict
    return {name: value[name] for name in sorted(value, key=is_usual)} if is_object else value


def _summary(trace: Trace, listed: int) -> str:
    amount = counted(trace.value_count, "value")
    odd = sum(source.is_odd for source in trace.sources)
    parts = [
        f"{listed:,} of {amount}" if listed < trace.value_count else amount,
        f" from {counted(trace.document_count, 'document')}",
        f", {odd:,} odd first" if odd else "",
    ]
    return "".join(parts)
