"""How a query finds its documents, in plain words."""

from __future__ import annotations

import re
from functools import cached_property

from msgspec import Struct

from mapfold.core.insight.explain.stages import SHARD, PlanStage, stages_in
from mapfold.core.values.types import Document
from mapfold.core.wording import counted

_BUCKETS = "system.buckets."
_BY_ID = {"IDHACK", "EXPRESS_CLUSTERED_IXSCAN", "CLUSTERED_IXSCAN"}
_UNBOUNDED = (["[MinKey, MaxKey]"], ["[MaxKey, MinKey]"])
_SEARCHES = {"TEXT_MATCH": "text", "GEO_NEAR_2D": "geospatial", "GEO_NEAR_2DSPHERE": "geospatial"}


class QueryPlan(Struct, frozen=True, dict=True):
    """How a query is run. `collection` is the one that it names, if that may be a view."""

    root: PlanStage
    is_filtered: bool
    is_sorted: bool
    collection: str = ""

    @cached_property
    def stages(self) -> list[PlanStage]:
        return list(self.root.walk())

    @property
    def is_time_series(self) -> bool:
        return self._source.startswith(_BUCKETS)

    @property
    def viewed(self) -> str:
        """The collection that is read, if the query names a view of it."""
        source = self._source.removeprefix(_BUCKETS)
        return source if self.collection and source != self.collection else ""

    @property
    def sorts_in_memory(self) -> bool:
        is_asked = self.is_sorted or bool(self.viewed)
        return self._has("SORT") or (is_asked and self._has("$sort"))

    @property
    def is_slow(self) -> bool:
        """Whether an index could help."""
        return self.sorts_in_memory or (self.is_filtered and self._reads_all)

    def examined(self, figure: str) -> int:
        """The "keys" or "documents" of all stages, once it has been measured."""
        return sum(stage.figures.get(figure, 0) for stage in self.stages)

    def __str__(self) -> str:
        if all(stage.name == "EOF" for stage in self.stages if not stage.inputs):
            return "Has nothing to read"
        text = self._finding()
        if shards := sum(stage.name == SHARD for stage in self.stages):
            text += f", on {counted(shards, 'shard')}"
        if self.sorts_in_memory:
            text += ", then sorts in memory"
        elif self._has("$_internalBoundedSort"):
            text += ", sorting as it reads"
        elif self.is_sorted:
            text += ", already in order"
        elif self._has("GEO_NEAR_2D", "GEO_NEAR_2DSPHERE"):
            text += ", nearest first"
        return f"A view of {self.viewed}: {text[0].lower()}{text[1:]}" if self.viewed else text

    @property
    def _source(self) -> str:
        names = (stage.facts["namespace"] for stage in self.stages if "namespace" in stage.facts)
        return str(next(names, f".{self.collection}")).partition(".")[2]

    @property
    def _scans(self) -> list[PlanStage]:
        """The stages that read an index."""
        return [
            stage
            for stage in self.stages
            if stage.name != "EQ_LOOKUP" and ("keyPattern" in stage.facts or stage.name in _BY_ID)
        ]

    @property
    def _reads_all(self) -> bool:
        return self._has("COLLSCAN") or any(map(_is_whole, self._scans))

    def _has(self, *names: str) -> bool:
        return any(stage.name in names for stage in self.stages)

    def _finding(self) -> str:
        unit = "bucket of measurements" if self.is_time_series else "document"
        is_checked = self.is_filtered or any(stage.facts.get("filter") for stage in self.stages)
        if self._scans:
            indexes = self._indexes()
            if self._has("COLLSCAN"):
                return f"Uses {indexes} in part, and checks every {unit} elsewhere"
            if is_checked and all(map(_is_whole, self._scans)):
                return f"Checks every {unit}, along {indexes}"
            return f"Uses {indexes}"
        if not self._has("COLLSCAN"):
            return "Reads without a scan"
        if is_checked:
            return f"Checks every {unit}, without an index"
        is_plain = not (self.is_sorted or self.viewed or self.is_time_series)
        return "Reads in stored order" if is_plain else f"Reads every {unit}"

    def _indexes(self) -> str:
        kind = next((_SEARCHES[each.name] for each in self.stages if each.name in _SEARCHES), "")
        names = list(dict.fromkeys(map(self._index, self._scans)))
        if names[1:]:
            return f"the indexes {' and '.join(names)}"
        if self.is_time_series and self._has("CLUSTERED_IXSCAN"):
            return "the buckets' order in time"
        return " ".join(filter(None, ("the", kind, "index", names[0])))

    def _index(self, scan: PlanStage) -> str:
        """By its name, where its key holds the server's own fields in place of the user's."""
        pattern = scan.facts.get("keyPattern", {"_id": 1})
        if type(pattern) is str:  # As the express stages give it.
            pattern = re.findall(r"[{,] (.+?): ", pattern)
        if "indexName" in scan.facts and (self.is_time_series or "_fts" in pattern):
            return f"“{scan.facts['indexName']}”"
        return "on " + ", ".join(path for path in pattern if path != "$_path")


def plan_in(
    reply: Document, *, is_filtered: bool, is_sorted: bool, collection: str = ""
) -> QueryPlan:
    """From what `explain` says of a query or a pipeline, on one server or several shards."""
    return QueryPlan(stages_in(reply), is_filtered, is_sorted, collection)


def _is_whole(scan: PlanStage) -> bool:
    """A partial or sparse index has only some of the documents, and `$near` has no bounds yet."""
    bounds = scan.facts.get("indexBounds")
    if scan.name != "IXSCAN" or scan.facts.get("isPartial") or scan.facts.get("isSparse"):
        return False
    return type(bounds) is dict and bool(bounds) and all(b in _UNBOUNDED for b in bounds.values())
