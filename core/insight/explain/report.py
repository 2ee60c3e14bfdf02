"""A query's plan, with what it cost and the index that would lower that."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.explain.query import QueryPlan, plan_in
from mapfold.core.insight.indexes.advice import IndexAdvice, advise
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted

MANY_DOCUMENTS = 1000  # Fewer are read too soon to be noticed.

_WORTH_NARROWING = 100  # Documents that a query examines through an index.
_SELECTIVE = 4  # An index pays where it spares all but one document in so many.


class PlanReport(Struct, frozen=True):
    """`cost` is a sentence, and is empty unless the query was run."""

    plan: QueryPlan
    advice: IndexAdvice
    cost: str = ""


def explain(
    database: Database, find: Document, watch: Watch, *, is_measured: bool = False
) -> PlanReport:
    """Plan a `find` command. It is run, to its end, only if it `is_measured`."""
    verbosity = "executionStats" if is_measured else "queryPlanner"
    reply = database.command({"explain": find, "verbosity": verbosity}, watch)
    name, query, sort = find["find"], find.get("filter", {}), find.get("sort", {})
    plan = plan_in(reply, is_filtered=bool(query), is_sorted=bool(sort), collection=name)
    is_slow = plan.is_slow
    if is_measured:
        wanted = plan.root.figures.get("returned", 0) + find.get("skip", 0)
        examined = plan.examined("documents")
        is_slow = (is_slow or examined >= _WORTH_NARROWING) and would_gain(plan, wanted, examined)
    advice = IndexAdvice()
    if is_slow and not (plan.viewed or plan.is_time_series):
        try:
            advice = advise(database, name, query, sort, watch)
        except Error:  # Listing the indexes takes a privilege that the query does not.
            watch.check()
    return PlanReport(plan, advice, _cost(plan, reply) if is_measured else "")


def would_gain(plan: QueryPlan, matches: int, examined: int) -> bool:
    return plan.sorts_in_memory or matches * _SELECTIVE <= examined


def _cost(plan: QueryPlan, reply: Document) -> str:
    figures, totals = plan.root.figures, reply.get("executionStats", {})
    unit = "bucket" if plan.is_time_series else "document"
    text = f"Examined {counted(plan.examined('documents'), unit)}"
    if keys := totals.get("totalKeysExamined", plan.examined("keys")):
        text += f" and {counted(keys, 'index key')}"
    if "returned" in figures:
        text += f" to return {figures['returned']:,}"
    if (time := totals.get("executionTimeMillis", figures.get("milliseconds"))) is not None:
        text += f", in {time:,} ms" if time else ", in under 1 ms"
    return f"{text}."
