"""The map stage in one worker: feeding QuickJS, and handing over its groups as they grow."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from typing import Any

import orjson

from mapfold.core.errors import Error
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed, with_types
from mapfold.core.javascript.runtime.scripts import own_scripts
from mapfold.core.mapreduce.blame import at_document, in_document
from mapfold.core.mapreduce.shuffle import Chunk, Groups, ranks_of
from mapfold.core.mapreduce.task import Input, Mapped, RunPlan, Tally
from mapfold.core.query.context import Context
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan, Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.store import catalog
from mapfold.core.store.batches import Batch, read_numbered
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch
from mapfold.core.workers.parent import tell_parent

_SHARE_FOR_GROUPS = 0.4  # Of the heap. The rest is for documents, and for making text of groups.
_MOST_GROUP_BYTES = 160 * 2**20  # Sorting their keys takes about as much again.
_CHUNKS_PER_RUN = 1024
_KEYS_PER_CHUNK = 1024


class Mapper:
    def __init__(self, js: Interpreter, plan: RunPlan, heap_mb: int) -> None:
        self.own_keys: list[str] = []  # Those of groups that stay in this worker.
        self.id_at: Callable[[int], Any] = lambda position: None  # In the batch being mapped.
        self._js = js
        self._plan = plan
        self._heap = heap_mb * 2**20
        self._budget = min(int(self._heap * _SHARE_FOR_GROUPS), _MOST_GROUP_BYTES)
        self._full = self._budget
        self._tally = Tally()
        self._start = perf_counter()
        self._has_spilled = self._met_stored_code = self._met_odd_value = False

    def map_share(self, path: Path, input_: Input, share: int) -> Mapped:
        """Map one of the plan's equal, contiguous parts of the input."""
        plan = self._plan
        with WorkspaceFile(path, is_prepared=True) as file, file.reading():
            collection = catalog.require(file, input_.namespace)
            context = Context(file, collection.database, Watch(), own_scripts)
            query, sort = parse_filter(input_.query, context), Sort.parse(input_.sort)
            first, last = (len(collection.blocks) * n // plan.workers for n in (share, share + 1))
            blocks = range(first, last) if plan.workers > 1 else None
            scan = Scan(collection, Selection(query, sort, limit=input_.limit), context, blocks)
            for batch in scan.batches(plan.fields):
                self.id_at = partial(_stored_id, scan, cache(batch.chosen_numbers))
                try:
                    self._load(batch)
                    if not self._map(len(batch.chosen)):
                        break
                except Error as error:
                    if (position := self._js.run("position")) < 0:
                        list(batch.documents())  # A damaged file is reported as that.
                        raise
                    number = batch.chosen_numbers()[position]
                    raise at_document(error, scan, number, plan.fields) from None
            context.close()
        return self.end((collection.id, collection.version))

    def map_documents(self, text: str) -> bool:
        """Map the next part of a stream. Return whether the plan still holds."""
        documents = cache(partial(decode, text))
        self.id_at = lambda position: documents()[position].get("_id")
        self._js.run("loadDocuments", *self._described(text))
        try:
            return self._map(self._js.run("documentCount"))
        except Error as error:
            position = self._js.run("position")
            raise (error if position < 0 else in_document(error, documents()[position])) from None

    def end(self, snapshot: tuple[int, int] = (0, 0)) -> Mapped:
        tally = self._tally
        tally.emit = self._js.run("emitCount")
        tally.read_time = perf_counter() - self._start - tally.map_time - tally.reduce_time
        if self._holds:
            self._sort(spills=self._has_spilled or self._plan.workers > 1)
        self._js.run("endMapping")
        tally.keys = len(self.own_keys)
        return Mapped(snapshot, tally, self._met_stored_code, self._met_odd_value)

    @property
    def _holds(self) -> bool:
        return not self._met_odd_value and (self._plan.is_plain or not self._met_stored_code)

    def _load(self, batch: Batch) -> None:
        if batch.bodies is not None:
            text = f"[{','.join([batch.bodies[position] for position in batch.chosen])}]"
            self._js.run("loadDocuments", *self._described(text))
        else:
            names = sorted(self._plan.fields or ())
            columns = [each for name in names for each in self._described(batch.chosen_text(name))]
            self._js.run("loadColumns", json.dumps(names), len(batch.chosen), *columns)

    def _described(self, text: str) -> tuple[str, bool, int]:
        """With whether it is `typed`, and how many tags and escaped names it may have."""
        if marks := text.count('"$'):
            self._met_stored_code = self._met_stored_code or '{"$code":' in text
        return *(with_types(text) if self._plan.tracks_integers else (text, False)), marks

    def _map(self, count: int) -> bool:
        has_more = True
        while has_more and self._holds:
            start = perf_counter()
            try:
                has_more = self._js.run("map")
            except Error:
                if not self._js.run("hasGivenUp"):
                    raise
            self._met_odd_value = self._js.run("hasGivenUp")  # Map may have caught the throw.
            self._tally.map_time += perf_counter() - start
            if self._js.heap_exceeds(self._full):
                self._sort(spills=True)
                self._has_spilled = True
                used = self._js.heap_size()  # By documents, and by the job's own variables.
                self._full = min(used + self._budget, (used + self._heap) // 2)
        self._tally.input += count
        tell_parent("progress", self._tally.input)
        return self._holds

    def _sort(self, *, spills: bool) -> None:
        start = perf_counter()
        keys = self._js.run("takeKeyLines").split("\n")[:-1]
        ranks = []
        for at in range(0, len(keys), _KEYS_PER_CHUNK):  # Decoded keys take much more room.
            ranks += ranks_of(decode(f"[{','.join(keys[at : at + _KEYS_PER_CHUNK])}]"))
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        self._js.run("sortGroups", orjson.dumps(order).decode())
        keys = list(map(keys.__getitem__, order))
        if spills:
            self._spill(list(map(ranks.__getitem__, order)), keys)
        else:
            self.own_keys = keys
        self._tally.reduce_time += perf_counter() - start

    def _spill(self, ranks: list[str], keys: list[str]) -> None:
        characters = self._budget // _CHUNKS_PER_RUN
        piece, most = characters // 32, min(_KEYS_PER_CHUNK, characters // 64)
        start = skip = 0
        while start < len(keys):
            lines = partial(self._js.run, "valueLines", start, skip, piece, most, characters)
            text = (as_json := lines(True)) or typed(lines(False))
            values = text.split("\n")
            inside = slice(start, start + len(values))
            groups = Groups(ranks[inside], keys[inside], values, bool(as_json))
            tell_parent("part", Chunk.of(groups, max(len(text) / characters, len(values) / most)))
            skip += piece
            if skip >= self._js.run("valueCount", start):
                start, skip = inside.stop, 0
        self._js.run("forgetGroups")


def _stored_id(scan: Scan, numbers: Callable[[], Sequence[int]], position: int) -> Any:
    """Map may have been given the document without its `_id`, or have changed that."""
    [document] = next(read_numbered(scan.collection, [numbers()[position]], None)).documents()
    return document.get("_id")
