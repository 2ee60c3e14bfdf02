"""Reading a job's input for a check: all of it, or the same sample from all over it each time."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bson import Int64, ObjectId

from mapfold.core.database import Database
from mapfold.core.insight.inputs import input_documents, query_of
from mapfold.core.mapreduce.input_collection import projecting
from mapfold.core.mapreduce.job import Job
from mapfold.core.remote.jobs.dialect import pipeline_query
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

Documents = Generator[Document, None, None]

_RUN = 200  # Documents in a row.
_FEWEST_RUNS = 32
_SKIPS = 4  # Each reads all that it passes over.


@dataclass(frozen=True)
class InputSampler:
    """Reads a job's input, or parts of it. `fields` are all that map reads, if that is known."""

    database: Database
    job: Job
    fields: frozenset[str] | None
    watch: Watch

    def in_order(self, skip: int = 0, most: int = 0) -> Documents:
        return input_documents(
            self.database, self.job, self.watch, skip=skip, most=most, fields=self.fields
        )

    def count(self, most: int = 0) -> int:
        """The size of the input, but no more than `most`."""
        limit = min(filter(None, [most, self.job.limit]), default=0)
        count: Document = {"count": self.job.collection, "query": query_of(self.database, self.job)}
        count |= {"limit": limit} if limit else {}  # A server refuses 0 for a view.
        return int(self.database.command(count, self.watch)["n"])

    def sample(self, size: int) -> Iterator[Document]:
        """Both ends of the input first, then ever more places between them. Some may repeat."""
        if self.job.limit:
            yield from self._without_index(size)
            return
        yield from self._find({}, sort={"$natural": -1}, limit=size // 8 + 1)
        yield from self._find({}, limit=size // 8 + 1)
        ends = [each["_id"] for way in (1, -1) for each in self._by_id({}, way, 1)]
        if len(ends) == 2 and (midway := _MIDPOINTS.get(frozenset(map(type, ends)))):
            yield from self._by_halving(ends[0], midway, size * 3 // 4)
        else:
            yield from self._without_index(size * 3 // 4)

    def like(self, examples: Sequence[Document], most: int) -> Iterator[Document]:
        """Documents that may give the same keys as those whose key fields these are."""
        names = {name for example in examples for name in example}
        if self.job.limit or not names or "_id" in names or not all(map(is_plain_name, names)):
            return
        wanted = {name: [each.get(name) for each in examples] for name in sorted(names)}
        # A document is like one with an array if it shares any element.
        flat = {
            name: [item for each in values for item in _items(each)]
            for name, values in wanted.items()
        }
        yield from self._find({name: {"$in": values} for name, values in flat.items()}, limit=most)

    def _by_halving(self, first: Any, midway: Callable[[Any, Any], Any], size: int) -> Documents:
        """Runs of documents from the middle of ranges of `_id`, which an index finds at once."""
        ranges: deque[Document] = deque([{"$gte": first}])
        # Each run takes three round trips to a server.
        runs = _FEWEST_RUNS if self.database.is_remote else max(size // _RUN, _FEWEST_RUNS)
        for _ in range(runs):
            found: list[Document] = []
            while ranges and not found:
                bounds = ranges.popleft()
                found = [*self._by_id(bounds, 1, 1), *self._by_id(bounds, -1, 1)]
            if len(found) < 2:
                return
            low, high = (each["_id"] for each in found)
            middle = last = midway(low, high)
            for document in self._by_id({"$gte": middle, "$lte": high}, 1, size // runs + 1):
                last = document["_id"]
                yield document
            ranges += [{"$gte": low, "$lt": middle}, {"$gt": last, "$lte": high}]

    def _without_index(self, size: int) -> Documents:
        """A sample that needs no `_id` index. Skipping is too slow for a server's collections."""
        if not self.database.is_remote:
            return self._by_skipping(size)
        return self.in_order(most=size) if self.job.limit else self._drawn(size)

    def _drawn(self, size: int) -> Documents:
        """A random sample, which is quick only as a pipeline's first stage."""
        query = pipeline_query(self.job.document("query"))
        pipeline = [{"$sample": {"size": size + 1}}, {"$match": query}]
        if projection := projecting(self.fields).get("projection"):
            pipeline.append({"$project": projection})
        return self.database.fetch(
            {"aggregate": self.job.collection, "pipeline": pipeline, "cursor": {}}, self.watch
        )

    def _by_skipping(self, size: int) -> Documents:
        total, run = self.count(), size // _SKIPS + 1
        for place in (_SKIPS - 1, *range(_SKIPS - 1)):
            skip = max(total - run, 0) * place // (_SKIPS - 1)
            yield from self.in_order(skip, min(run, total))

    def _by_id(self, bounds: Document, way: int, limit: int) -> Documents:
        condition = {"_id": bounds} if bounds else {}
        return self._find(condition, sort={"_id": way}, hint={"_id": 1}, limit=limit)

    def _find(self, condition: Document, **options: Any) -> Documents:
        query = query_of(self.database, self.job)
        both = {"$and": [query, condition]} if query.keys() & condition else query | condition
        find = {"find": self.job.collection, "filter": both, **options}
        return self.database.fetch(find | projecting(self.fields), self.watch)


def _items(value: Any) -> list[Any]:
    """A value's elements, without the documents that look like operators, which `$in` refuses."""
    items = value if type(value) is list else [value]
    return [each for each in items if type(each) is not dict or all(map(is_plain_name, each))]


def _middle_id(low: ObjectId, high: ObjectId) -> ObjectId:
    return ObjectId(((int.from_bytes(low.binary) + int.from_bytes(high.binary)) // 2).to_bytes(12))


def _middle_text(low: str, high: str) -> str:
    """Halfway at the first character that differs."""
    for position, (a, b) in enumerate(zip(low + "\0", high, strict=False)):
        if a != b:
            middle = (ord(a) + ord(b) + 1) // 2
            return high[:position] + (b if 0xD800 <= middle < 0xE000 else chr(middle))
    return high


def _middle_number(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle <= high else high


_NUMBERS = (int, Int64, float)

# By the types of the lowest and the highest `_id`.
_MIDPOINTS: dict[frozenset[type], Callable[[Any, Any], Any]] = {
    frozenset({ObjectId}): _middle_id,
    frozenset({str}): _middle_text,
    frozenset({datetime}): lambda low, high: low + (high - low) / 2,
    **{frozenset({a, b}): _middle_number for a in _NUMBERS for b in _NUMBERS},
}
