"""The stored documents that went into some of a summary's groups."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort, Documents, sorting_stages
from mapfold.core.database import Database
from mapfold.core.summaries.choices import Measure, Summary
from mapfold.core.summaries.columns import columns_of
from mapfold.core.summaries.expressions import Stages
from mapfold.core.summaries.inputs import InputRows
from mapfold.core.summaries.keys import group_value
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_STORED = "_stored document"


def aggregate(database: Database, collection: str, stages: Stages, watch: Watch) -> Documents:
    command = {"aggregate": collection, "pipeline": stages, "cursor": {"batchSize": PAGE_SIZE}}
    return database.fetch(command, watch)


class SourceDocuments(Struct, frozen=True):
    """The documents whose `keys` have certain labels, as they are stored."""

    database: Database
    collection: str
    stages: Stages
    keys: Document

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        sort = sorting_stages(order) if order else []
        yield from aggregate(self.database, self.collection, self.stages + sort, watch)

    def count(self, watch: Watch) -> int:
        stages = [*self.stages, {"$count": "n"}]
        return sum(row["n"] for row in aggregate(self.database, self.collection, stages, watch))


def stages_behind(summary: Summary, measure: Measure, test: Document) -> Stages:
    """The documents that a measure took, in the groups whose `_id` passes the test."""
    rows, named = InputRows(summary, [measure], keeps_empty=False), columns_of(summary).keys
    keys = {name: group_value(key) for name, key in named.items()}
    if rows.joins:  # Only the ids wait for the joins.
        own = {name: keys[name] for name, key in named.items() if not summary.join_of(key.path)}
        keys |= {name: f"$_id.{name}" for name in own}
        stages = rows.grouped_before_joins(own, {_STORED: {"$push": f"${_STORED}"}})
        kept = "$_id"
        fields = {"localField": "_id", "foreignField": "_id", "as": _STORED}
        last: Stages = [
            {"$unwind": f"${_STORED}"},
            {"$group": {"_id": f"${_STORED}"}},
            {"$sort": {"_id": 1}},
            {"$lookup": {"from": summary.collection, **fields}},
            {"$unwind": f"${_STORED}"},
        ]
    else:
        stages, kept = rows.stages(), "$$ROOT"
        once = {"$group": {"_id": f"${_STORED}._id", _STORED: {"$first": f"${_STORED}"}}}
        last = [once, {"$sort": {"_id": 1}}] if rows.multiplies else []
    start = int(bool(stages) and "$match" in stages[0])  # Where an index can serve it.
    return [
        *stages[:start],
        {"$set": {_STORED: kept}},
        *stages[start:],
        {"$replaceWith": {"_id": keys, _STORED: f"${_STORED}"}},
        {"$match": test},
        *last,
        {"$replaceWith": f"${_STORED}"},
    ]
