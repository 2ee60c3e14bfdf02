"""How a query finds its documents, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mapfold.core.database import Database
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_NOT_THE_PLAN = ("rejectedPlans", "command", "parsedQuery", "filter", "transformBy")


@dataclass(frozen=True)
class QueryPlan:
    """How a query is run. `indexes` has the fields of each index used, if any is."""

    indexes: tuple[tuple[str, ...], ...]
    is_filtered: bool
    is_sorted: bool
    sorts_in_memory: bool
    is_empty: bool

    @property
    def is_slow(self) -> bool:
        """Whether an index could help."""
        return self.sorts_in_memory or (self.is_filtered and not self.indexes)

    def __str__(self) -> str:
        if self.is_empty:
            return "Has nothing to read"
        if self.indexes:
            names = " and on ".join(", ".join(fields) for fields in self.indexes)
            finding = f"Uses the {'indexes' if len(self.indexes) > 1 else 'index'} on {names}"
        elif self.is_filtered:
            finding = "Checks every document, without an index"
        else:
            finding = "Reads every document" if self.is_sorted else "Reads in stored order"
        if self.sorts_in_memory:
            return f"{finding}, then sorts in memory"
        return f"{finding}, already in order" if self.is_sorted else finding


def explain(
    database: Database, collection: str, query: Document, sort: Document, watch: Watch
) -> QueryPlan:
    """Plan the query, without running it."""
    find = {"find": collection, "filter": query, "sort": sort}
    reply = database.command({"explain": find, "verbosity": "queryPlanner"}, watch)
    return plan_in(reply, is_filtered=bool(query), is_sorted=bool(sort))


def plan_in(reply: Document, *, is_filtered: bool, is_sorted: bool) -> QueryPlan:
    """From what `explain` says of a query or a pipeline, on one server or several shards."""
    stages = list(_stages(reply))
    names = {stage["stage"] for stage in stages}
    keys = (tuple(stage["keyPattern"]) for stage in stages if stage["stage"] == "IXSCAN")
    indexes = tuple(dict.fromkeys(keys))
    return QueryPlan(indexes, is_filtered, is_sorted, "SORT" in names, "EOF" in names)


def _stages(part: object, is_winning: bool = False) -> Iterator[Document]:
    """The stages of each winning plan, however deep in the reply that lies."""
    if type(part) is list:
        for each in part:
            yield from _stages(each, is_winning)
    elif type(part) is dict:
        yield from [part] if is_winning and "stage" in part else []
        for name in (name for name in part if name not in _NOT_THE_PLAN):
            yield from _stages(part[name], is_winning or name == "winningPlan")
