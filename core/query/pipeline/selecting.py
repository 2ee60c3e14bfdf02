"""Stages that choose and order documents, and leave each as it is."""

from __future__ import annotations

import heapq
import random
from dataclasses import replace
from itertools import islice
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.expressions.operands import as_document, wrong
from mapfold.core.query.filters import All
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.stage import Rows, Stage, StageScope, passing, stage
from mapfold.core.query.selection import Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.values.numbers import as_double
from mapfold.core.values.paths import field_path
from mapfold.core.values.types import Document, is_number


@stage("$match")
def _match(spec: Any, setting: StageScope) -> Stage:
    query = parse_filter(as_document(spec, 15959, "$match"), setting.context)

    def narrow(selection: Selection) -> Selection | None:
        if selection.skip or selection.limit:
            return None
        return replace(selection, filter=All((selection.filter, query)))

    return Stage(lambda rows: filter(query.matches, rows), passing(query.fields), narrow)


def parse_sort(spec: Document, name: str) -> Sort:
    if not spec:
        raise Error(15976, f"{name} needs at least one field to sort by")
    for path in spec:
        field_path(path)  # A pipeline has no $natural order.
    return Sort.parse(spec)


@stage("$sort")
def _sort(spec: Any, setting: StageScope) -> Stage:
    order = parse_sort(as_document(spec, 15973, "$sort"), "$sort")

    def key(document: Document) -> bytes:
        setting.context.watch.check()
        return order.key(document)

    def run(rows: Rows) -> Rows:
        for document in sorted(rows, key=key):
            setting.context.watch.check()
            yield document

    def narrow(selection: Selection) -> Selection | None:
        if selection.skip or selection.limit or selection.sort.paths:
            return None
        return replace(selection, sort=order)

    return Stage(run, passing(order.fields), narrow)


@stage("$skip")
def _skip(spec: Any, setting: StageScope) -> Stage:
    count = arguments.count(spec, 5107200, "$skip")

    def narrow(selection: Selection) -> Selection | None:
        return None if selection.limit else replace(selection, skip=selection.skip + count)

    return Stage(lambda rows: islice(rows, count, None), passing(), narrow)


@stage("$limit")
def _limit(spec: Any, setting: StageScope) -> Stage:
    count = arguments.count(spec, 5107201, "$limit")
    if not count:
        raise Error(15958, "$limit needs a number of 1 or more")

    def narrow(selection: Selection) -> Selection:
        return replace(selection, limit=min(selection.limit or count, count))

    return Stage(lambda rows: islice(rows, count), passing(), narrow)


@stage("$sample")
def _sample(spec: Any, setting: StageScope) -> Stage:
    size = arguments.options(spec, 28745, "$sample", "size", unknown=28748, absent=28749)["size"]
    if not is_number(size) or not as_double(size) >= 0:
        raise wrong(28747 if is_number(size) else 28746, "$sample", "a size of 0 or more", size)
    count = int(min(as_double(size), 2**53))

    def run(rows: Rows) -> Rows:
        yield from heapq.nsmallest(count, rows, key=lambda document: random.random())

    def narrow(selection: Selection) -> Selection | None:
        if selection.skip or selection.limit or not count:
            return None
        return replace(selection, limit=count, is_random=True)

    return Stage(run, passing(), narrow)
