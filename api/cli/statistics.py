"""A run's counts and times, as a few lines of text."""

from __future__ import annotations

from mapfold.core.browsing.sources import Query
from mapfold.core.insight.explain.run import route
from mapfold.core.jobs.execution import STAGES, Outcome
from mapfold.core.wording import counted


def statistics(outcome: Outcome) -> str:
    counts, total = outcome.counts, _duration(outcome.total_time)
    if outcome.is_pipeline:
        lines = [f"{counted(counts['output'], 'row')} in {total}" if counts else f"ran in {total}"]
    elif outcome.plan:
        lines = [
            f"{counts['input']:,} input, {counts['emit']:,} emitted, {counts['reduce']:,} reduced, "
            f"{counts['output']:,} output in {total}",
            ", ".join(f"{stage} {_duration(outcome.stage_times[stage])}" for stage in STAGES),
            *route(outcome.plan),
        ]
    else:
        lines = [
            f"ran on the server in {total}",
            "a server reports no counts or stage times; --here measures them",
        ]
    if isinstance(outcome.rows, Query):
        target, database = outcome.rows.namespace, outcome.job.database
        is_beside_input = target.database == (database or outcome.rows.database.default_database)
        lines.append(f"output collection: {target.collection if is_beside_input else target}")
    return "\n  ".join(lines)


def _duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.2f} s"
