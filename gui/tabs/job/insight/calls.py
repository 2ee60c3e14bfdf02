"""Calls of reduce and finalize, written out for the preview and the trace."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mapfold.core.insight.trial.calls import FinalizeCall, ReduceCall
from mapfold.core.values.types import MISSING
from mapfold.core.wording import counted
from mapfold.gui.tabs.job.insight.lines import (
    Line,
    code,
    heading,
    listed,
    plain,
    prose,
    remark,
    shown,
)


def reduce_lines(call: ReduceCall, documents: str = "document") -> Iterator[Line]:
    amount = f"{counted(call.value_count, 'value')} from {counted(call.document_count, documents)}"
    yield heading("reduce", "reduce", remark(amount))
    if call.is_skipped:
        yield prose("Not called for a single value, because of skipSingleValues.", "muted")
    else:
        yield code(f"reduce({shown(call.key)}, {listed(call.values, call.value_count)})")
    yield from _result(call.result)


def finalize_lines(call: FinalizeCall) -> Iterator[Line]:
    yield heading("finalize", "finalize")
    yield code(f"finalize({shown(call.key)}, {shown(call.value)})")
    yield from _result(call.result)


def _result(result: Any) -> Iterator[Line]:
    if result is not MISSING:
        yield code(plain("→ "), shown(result, 1000))
