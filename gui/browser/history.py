"""The sidebar's lines for past runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from mapfold.core.jobs.history import Run
from mapfold.gui.browser.nodes import Node, remark


def history_root(runs: Sequence[Run]) -> Node:
    return Node("History", "history", role="root", children=partial(_runs, runs), starts_open=False)


def _runs(runs: Sequence[Run]) -> Iterator[Node]:
    for age, run in enumerate(runs):
        started = run.started.astimezone()
        is_today = started.date() == date.today()
        when = f"{started:%H:%M}" if is_today else f"{started.day} {started:%b}"
        icon, tint = ("alert-circle-outline", "error") if run.error else ("play-outline", "muted")
        key, search = f"{started.isoformat()} {len(runs) - age}", f"{when} {run.name}"
        yield Node(run.name, icon, tint, key, search, when, about=_tooltip(run), target=run)
    if not runs:
        yield remark("Each run is kept here")


def _tooltip(run: Run) -> str:
    counts = " → ".join(f"{count:,} {stage}" for stage, count in run.counts.items())
    when = f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}, {run.milliseconds:,.0f} ms"
    where = f"On {run.connection}" if run.connection else ""
    return "\n".join(filter(None, [run.name, where, when, run.error[:400] or counts]))
