"""Stages that sum documents up: `$group`, `$count`, `$sortByCount` and `$facet`."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.expressions.operands import array, as_document, or_null, text, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline.accumulators import Accumulator, Values, parse_accumulator
from mapfold.core.query.pipeline.stage import Rows, Stage, StageScope, only, stage
from mapfold.core.query.projection.parsing import is_nested
from mapfold.core.store.batches import Fields, union
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document, integer, is_number, type_name

_CHUNK = 1024


@dataclass(slots=True)
class _Group:
    key: Any
    values: list[Values]  # A list for each accumulator.
    room: int = 64  # For so many more documents, before the lists are shrunk.


class AccumulatedFields(Struct, frozen=True):
    """The accumulated fields of a group."""

    accumulators: dict[str, Accumulator]
    context: Context

    @classmethod
    def parse(cls, spec: Document, context: Context) -> AccumulatedFields:
        parsed = {name: parse_accumulator(name, each, context) for name, each in spec.items()}
        return cls(parsed, context)

    @property
    def fields(self) -> Fields:
        return union(*(each.argument.fields for each in self.accumulators.values()))

    def of(self, key: Any, documents: list[Document]) -> Document:
        group = self._start(key)
        self._add(group, documents)
        return self._finish(group)

    def by(self, key: Expression, rows: Rows) -> Rows:
        """A document for each value of `key`, in the order of their first appearance."""
        groups: dict[str | bytes, _Group] = {}
        while chunk := list(islice(rows, _CHUNK)):
            self.context.watch.check()
            members = defaultdict(list)
            for document in chunk:
                value = key.evaluate(document, {})
                identity = value if type(value) is str else sort_key(value := or_null(value))
                if identity not in groups:
                    groups[identity] = self._start(value)
                members[identity].append(document)
            for identity, documents in members.items():
                self._add(groups[identity], documents)
        for identity in list(groups):
            self.context.watch.check()
            yield self._finish(groups.pop(identity))

    def _start(self, key: Any) -> _Group:
        return _Group(key, [[] for _ in self.accumulators])

    def _add(self, group: _Group, documents: list[Document]) -> None:
        for each, values in zip(self.accumulators.values(), group.values, strict=True):
            evaluate = each.argument.evaluate
            values.extend([evaluate(document, {}) for document in documents])
        group.room -= len(documents)
        if group.room < 0:
            group.values = [
                each.shrink(values, _parameter(each, group))
                for each, values in zip(self.accumulators.values(), group.values, strict=True)
            ]
            group.room = max([64, *map(len, group.values)])

    def _finish(self, group: _Group) -> Document:
        result = {"_id": group.key}
        for (name, each), values in zip(self.accumulators.items(), group.values, strict=True):
            result[name] = each.finish(values, _parameter(each, group))
        return result


def _parameter(accumulator: Accumulator, group: _Group) -> Any:
    return accumulator.parameter.evaluate(group.key if type(group.key) is dict else {}, {})


@stage("$group")
def _group(spec: Any, setting: StageScope) -> Stage:
    fields = dict(as_document(spec, 15947, "$group"))
    key_spec = fields.pop("_id", None)
    if is_nested(key_spec) and any(type(v) is bool or is_number(v) for v in key_spec.values()):
        raise Error(17390, "the _id of a $group takes expressions such as '$name', not 1 or true")
    if key_spec and is_nested(key_spec) and len(key_spec) == 1:
        # A key's only field is null where it is missing; one of several is left out.
        key_spec = {name: {"$ifNull": [each, None]} for name, each in key_spec.items()}
    key = parse_expression(key_spec, setting.context)
    accumulated = AccumulatedFields.parse(fields, setting.context)
    if "_id" not in spec:
        raise Error(15955, "$group needs an _id; use null for one group of everything")
    return Stage(lambda rows: accumulated.by(key, rows), only(key.fields, accumulated.fields))


@stage("$count")
def _count(spec: Any, setting: StageScope) -> Stage:
    name = text(spec, 40156, "$count")
    faults = {40157: not name, 40158: name[:1] == "$", 40159: "\0" in name, 40160: "." in name}
    for code, is_faulty in (faults | {15948: name == "_id"}).items():
        if is_faulty:
            raise wrong(code, "$count", "a plain name other than _id", name)

    def run(rows: Rows) -> Rows:
        if count := sum(1 for _ in rows):
            yield {name: integer(count)}

    return Stage(run, only())


@stage("$sortByCount")
def _sort_by_count(spec: Any, setting: StageScope) -> Stage:
    if not is_computed(spec):
        code = {"object": 40147, "string": 40148}.get(type_name(spec), 40149)
        raise wrong(code, "$sortByCount", "a path that starts with $, or an operator", spec)
    stages = [{"$group": {"_id": spec, "count": {"$sum": 1}}}, {"$sort": {"count": -1}}]
    pipeline = setting.parse(stages, setting)
    return Stage(pipeline.over, pipeline.needs)


def is_computed(spec: Any) -> bool:
    """Whether this is a path or an operator, rather than a literal."""
    start = next(iter(spec), "") if type(spec) in (dict, str) else ""
    return start.startswith("$")


@stage("$facet")
def _facet(spec: Any, setting: StageScope) -> Stage:
    facets = {}
    for name, stages in as_document(spec or None, 40169, "$facet").items():
        if not name or name.startswith("$") or "." in name:
            code = 15998 if not name else 16410 if name.startswith("$") else 16412
            raise wrong(code, "$facet", "plain names", name)
        facets[name] = setting.inner("$facet", array(stages, 40170, "a facet"), setting.namespace)

    def run(rows: Rows) -> Rows:
        documents = list(rows)
        yield {name: list(pipeline.over(documents)) for name, pipeline in facets.items()}

    return Stage(run, only(*(pipeline.needs() for pipeline in facets.values())))
