"""The stages that end in one document for each group, with the keys by name in its `_id`."""

from __future__ import annotations

from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.columns import columns_of
from mapfold.core.summaries.expressions import Stages
from mapfold.core.summaries.inputs import InputRows, by_arrays, readings_of
from mapfold.core.summaries.keys import group_value
from mapfold.core.summaries.measures import accumulators, merging
from mapfold.core.values.types import Document


class GroupStages:
    """`accumulated` has the groups' accumulators. With `is_merged`, they can be merged further."""

    def __init__(self, summary: Summary) -> None:
        self._summary, self._columns = summary, columns_of(summary)
        self._inputs = [InputRows(summary, measures) for measures in by_arrays(summary).values()]
        self.is_merged = (
            bool(self._columns.pivot)
            or len(self._inputs) > 1
            or any(map(self._groups_before_joining, self._inputs))
        )
        self.accumulated = self._accumulators(*self._inputs)

    def stages(self) -> Stages:
        """Measures of different arrays read the collection apart, so none multiplies another."""
        first, *others = map(self._grouped, self._inputs)
        name = self._summary.collection
        unions = [{"$unionWith": {"coll": name, "pipeline": stages}} for stages in others]
        return [*first, *unions, *(merging("$_id", self.accumulated) if unions else [])]

    def _accumulators(self, *inputs: InputRows) -> Document:
        fields: Document = {}
        for name, measure in self._columns.measures.items():
            if any(measure in each.measures for each in inputs):
                fields |= accumulators(name, measure, is_merged=self.is_merged)
        return fields

    def _groups_before_joining(self, rows: InputRows) -> bool:
        """Whether only the keys need the joins."""
        is_joined = any(self._summary.join_of(each.path) for each in readings_of(rows.measures))
        would_clash = any(join.name in self._columns.measures for join in rows.joins)
        return bool(rows.joins) and not (is_joined or would_clash)

    def _grouped(self, rows: InputRows) -> Stages:
        summary, accumulated = self._summary, self._accumulators(rows)
        keys = {name: group_value(key) for name, key in self._columns.keys.items()}
        if not self._groups_before_joining(rows):
            return [*rows.stages(), {"$group": {"_id": keys or None, **accumulated}}]
        own = {n: keys[n] for n, key in self._columns.keys.items() if not summary.join_of(key.path)}
        return [
            *rows.grouped_before_joins(own, accumulated),
            *merging(keys | {name: f"$_id.{name}" for name in own}, accumulated),
        ]
