"""A stage and a pipeline, once parsed, and the table of stages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from msgspec import Struct

from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.projection.parsing import id_first
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields, union
from mapfold.core.values.types import Document

Rows = Iterator[Document]
Needs = Callable[[Fields], Fields]


@dataclass(frozen=True)
class Stage:
    """A compiled stage. `run` is lazy, and never changes the rows that it gets.

    `needs` tells which fields the input must have, given those that later stages read.
    Where that is all of them only for the sake of their order, `reads` has those that matter.
    `narrow` gives a selection that does this stage's work too, if there is one.
    A stage that `is_source` ignores its input. One that can `write` takes all rows, as stored text,
    once reading is over.
    """

    run: Callable[[Rows], Rows]
    needs: Needs = lambda later: None
    narrow: Callable[[Selection], Selection | None] = lambda selection: None
    is_source: bool = False
    write: Callable[[Iterable[list[str]]], None] | None = None
    reads: Fields = None


def passing(*fields: Fields) -> Needs:
    """For a stage that reads these fields, and hands on the others."""
    return lambda later: union(later, *fields)


def only(*fields: Fields) -> Needs:
    """For a stage that makes new documents out of these fields."""
    return lambda later: union(*fields)


class PipelinePrefix(Struct, frozen=True):
    """The result of a pipeline's leading `stages`: `rows`, or the `numbers` to read instead."""

    stages: int
    rows: Rows | None = None
    numbers: Sequence[int] = ()


class Pipeline(Struct, frozen=True):
    """Compiled stages. `on_columns` gets the scan and its stage count, and may run more."""

    stages: Sequence[Stage]
    context: Context
    on_columns: Callable[[Scan, int], PipelinePrefix | None] | None = None

    @property
    def has_source(self) -> bool:
        return bool(self.stages) and self.stages[0].is_source

    def needs(self, later: Fields = None) -> Fields:
        for each in reversed(self.stages):
            later = each.needs(later)
        return later

    def over(self, documents: Iterable[Document]) -> Rows:
        rows = iter(documents)
        for each in self.stages:
            rows = each.run(rows)
        return rows

    def split(
        self, namespace: Namespace | None, hint: str | Document | None = None
    ) -> tuple[Scan | None, Pipeline]:
        """The scan that does the work of the leading stages, and the other stages."""
        if self.has_source or not namespace:
            return None, self
        if not (collection := catalog.find(self.context.file, namespace)):
            return None, self
        selection, rest = Selection(hint=hint), list(self.stages)
        while rest and (narrowed := rest[0].narrow(selection)):
            selection, rest = narrowed, rest[1:]
        reads = rest[0].reads if rest else None
        return Scan(collection, selection, self.context, reads=reads), Pipeline(rest, self.context)

    def rows(self, namespace: Namespace | None, hint: str | Document | None = None) -> Rows:
        """The result for a collection. Call it while reading the file."""
        scan, rest = self.split(namespace, hint)
        prefix = None
        if scan and rest.stages and self.on_columns and scan.columns:
            prefix = self.on_columns(scan, len(self.stages) - len(rest.stages))
        if prefix:
            rest = Pipeline(self.stages[prefix.stages :], self.context)
            if prefix.rows:
                return rest.over(prefix.rows)
            scan = scan and replace(scan, reads=None)
        fields = rest.needs()
        documents = scan.documents(fields, prefix.numbers if prefix else None) if scan else iter(())
        return rest.over(map(id_first, documents) if fields and "_id" in fields else documents)


class StageScope(Struct, frozen=True):
    """The context in which a stage is parsed. `namespace` is None without a collection."""

    context: Context
    namespace: Namespace | None
    parse: Callable[[Any, StageScope], Pipeline]
    owner: str | None = None  # The stage that holds this pipeline, if one does.

    def inner(self, owner: str, stages: Any, namespace: Namespace | None) -> Pipeline:
        return self.parse(stages, StageScope(self.context, namespace, self.parse, owner))


@contextmanager
def bound(context: Context, values: Document) -> Iterator[None]:
    """A stage's `let`, for as long as its own pipeline is parsed or runs."""
    variables = context.variables
    shadowed = {name: variables[name] for name in values if name in variables}
    variables.update(values)
    try:
        yield
    finally:
        for name in values:
            del variables[name]
        variables.update(shadowed)


Build = Callable[[Any, StageScope], Stage]
STAGES: dict[str, Build] = {}


def stage(*names: str) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        STAGES.update(dict.fromkeys(names, build))
        return build

    return register
