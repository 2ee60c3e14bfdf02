"""How a query finds its documents, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mapfold.core.database import Database
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class QueryPlan:
    """How a query is run. `indexes` has the fields of each index used, if any is."""

    indexes: tuple[tuple[str, ...], ...]
    is_filtered: bool
    is_sorted: bool
    sorts_in_memory: bool
    is_empty: bool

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
    stages = list(_stages(reply["queryPlanner"]["winningPlan"]))
    names = {stage["stage"] for stage in stages}
    keys = (tuple(stage["keyPattern"]) for stage in stages if stage["stage"] == "IXSCAN")
    indexes = tuple(dict.fromkeys(keys))
    return QueryPlan(indexes, bool(query), bool(sort), "SORT" in names, "EOF" in names)


def _stages(stage: Document) -> Iterator[Document]:
    yield stage
    for source in [stage["inputStage"]] if "inputStage" in stage else stage.get("inputStages", ()):
        yield from _stages(source)
