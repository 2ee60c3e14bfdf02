"""The map stage on columns. QuickJS gets merged values, and the documents that fail, in order."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from time import perf_counter

import numpy as np
import orjson
from msgspec import Struct

from mapfold.core.columnar.frame import Frame, concatenated, paths_read, read_frames
from mapfold.core.columnar.policy import is_forced
from mapfold.core.errors import Error
from mapfold.core.javascript.fold import Fold
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.mapreduce.columnar.emits import Emits, MappedFrame, map_frame
from mapfold.core.mapreduce.columnar.grouping import SortedGroups, leaf_texts, sorted_groups
from mapfold.core.mapreduce.columnar.merging import merged_emits
from mapfold.core.mapreduce.columnar.planning import map_terms
from mapfold.core.mapreduce.loading import Loader
from mapfold.core.mapreduce.task import Order
from mapfold.core.query.scan import Scan
from mapfold.core.query.vectorized.matching import compile_filter
from mapfold.core.store.batches import Batch, read_numbered
from mapfold.core.store.columns.column import Array
from mapfold.core.store.columns.segments import UnsuitedError, segments
from mapfold.core.values.paths import Path
from mapfold.core.workers.pool import cores

_FRAME_ROWS, _FRAME_BYTES = 2**18, 2**24  # Segments are joined until they reach either.
_EMITS_PER_CALL = 8192
_SAMPLED_DOCUMENTS, _SAMPLED_EMITS = 24, 1000
_DOCUMENTS_PER_GAP = 1000  # QuickJS maps about so many in the time that one failed document costs.
_FREE_GAPS = 8
_MANY_KEYS = 2**14


class DeclinedError(Exception):
    """The run must start again without columns, for this reason."""


class ColumnMapper(Struct, frozen=True):
    """The map stage on columns. `note(documents, seconds)` records work, and frees heap.

    `keep` is given the groups instead, if one frame holds the input and none of it fails.
    """

    js: Interpreter
    loader: Loader
    functions: Functions
    fold: Fold
    paths: tuple[Path, ...]
    order: Order
    note: Callable[[int, float], None]
    keep: Callable[[SortedGroups], None]

    def batches(self, scan: Scan) -> Iterator[Batch]:
        """Map the input, but for the batches that it yields. Map each before asking for more."""
        self.js.run("keepChecking")
        terms_for = partial(map_terms, program_of(self.functions), self.fold)
        for position, (frame, is_last) in enumerate(self._frames(scan)):
            start = perf_counter()
            if not (mapped := map_frame(frame, self.paths, terms_for)):
                raise DeclinedError("map does something with these values that columns cannot")
            emits, rows, failed = mapped
            edges = [0, *(np.flatnonzero(np.diff(failed)) + 1).tolist(), len(frame)]
            cost = (len(edges) // 2 - _FREE_GAPS) * _DOCUMENTS_PER_GAP + failed.sum() * (
                cores() + 1
            )
            if cost > len(frame) and not is_forced():
                raise DeclinedError("many documents have values that only JavaScript can take")
            self.js.run("layOutEmits", json.dumps(list(emits.leaves)))
            if not position:
                self._compare_sample(scan, frame.numbers, mapped)
            self.note(0, perf_counter() - start)
            is_whole = is_last and not position and len(edges) == 2
            for first, end in pairwise(edges):
                if failed[first]:
                    yield from self._read(scan, frame.numbers[first:end])
                else:
                    self._emit(emits.take(slice(*rows.searchsorted([first, end]))), is_whole)
                    self.note(end - first, 0.0)

    def _frames(self, scan: Scan) -> Iterator[tuple[Frame, bool]]:
        """Of the matching documents, each with whether it is surely the last. None is empty."""
        waiting: list[Frame] = []
        rows = size = 0
        try:
            test = compile_filter(scan.selection.filter, scan.context)
            paths = [*self.paths, *paths_read(test)]
            left = len(segments(scan.collection))
            for frame in read_frames(scan.collection, paths, scan.context.watch):
                left -= 1
                size += sum(frame.column(path).entries.size for path in paths)
                rows += len(frame)
                if len(matches := frame.where(test(frame))):
                    waiting.append(matches)
                if rows >= _FRAME_ROWS or size >= _FRAME_BYTES or not left:
                    yield from [(concatenated(waiting), not left)] if waiting else []
                    waiting, rows, size = [], 0, 0
        except (UnsuitedError, Error):
            raise DeclinedError("columns cannot hold these fields, or apply this query") from None

    def _compare_sample(self, scan: Scan, numbers: Array, mapped: MappedFrame) -> None:
        """Documents from all over the frame must emit the same in QuickJS."""
        passed = np.flatnonzero(~mapped.failed)
        chosen = passed[:: len(passed) // _SAMPLED_DOCUMENTS + 1]
        chosen = chosen[: np.cumsum(mapped.counts(chosen)).searchsorted(_SAMPLED_EMITS) + 1]
        for batch in self._read(scan, numbers[chosen]):
            self.loader.load(scan.collection, batch)
            self._load(mapped.emits_of(numbers.searchsorted(batch.chosen_numbers())))
            if not self.js.run("mapsToLoadedEmits"):
                raise DeclinedError("a sample gave other emits on columns than in JavaScript")

    def _emit(self, emits: Emits, is_whole: bool) -> None:
        if not len(emits):
            return
        start = perf_counter()
        groups, firsts = emits.groups(keeps_spellings=self.order is not Order.FOLLOWED)
        is_unfolded = np.zeros(len(firsts), bool)
        for part in _parts(len(firsts) if self.js.run("metOddValue") else 0):
            self._load(emits.take(firsts[part]))
            is_unfolded[part] = orjson.loads(self.js.run("unfoldedKeys"))
        merged, is_merged, groups = merged_emits(emits, self.fold, groups, firsts, is_unfolded)
        is_first = not self.js.run("emitCount")
        self.js.run("countEmits", len(emits))
        if is_whole and self.order is Order.FOLLOWED and (kept := sorted_groups(merged, groups)):
            self.keep(kept)
            self.note(0, perf_counter() - start)
            return
        # One worker would then emit most of the values, where several could share that.
        if is_first and len(firsts) > max(_MANY_KEYS, len(emits) * 0.75) and cores() > 1:
            raise DeclinedError("few values share a key, so columns would save little")
        for part in _parts(len(merged)):
            self._load(merged.take(part))
            marks = (is_merged[part].view(np.uint8) + ord("0")).tobytes().decode()
            if not self.js.run("emitLoaded", marks):
                raise DeclinedError("some values are of a kind that does not fold")
            self.note(0, perf_counter() - start)
            start = perf_counter()

    def _load(self, emits: Emits) -> None:
        self.js.run("loadEmits", *leaf_texts(emits))

    def _read(self, scan: Scan, numbers: Array) -> Iterator[Batch]:
        for part in _parts(len(numbers)):
            yield from read_numbered(scan.collection, numbers[part].tolist(), self.loader.fields)


def _parts(count: int) -> Iterator[slice]:
    return (slice(at, at + _EMITS_PER_CALL) for at in range(0, count, _EMITS_PER_CALL))
