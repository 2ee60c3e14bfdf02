"""One worker's part in a run. It lives in the worker process, beside its QuickJS context."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import orjson

from mapfold.core.errors import Error
from mapfold.core.js.interpreter import Interpreter, typed
from mapfold.core.js.parent import tell_parent
from mapfold.core.js.scripts import own_scripts
from mapfold.core.mapreduce.blame import at_document, at_key, in_document
from mapfold.core.mapreduce.task import Functions, Input, Mapped, Plan, Tally
from mapfold.core.query.context import Context
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan, Selection
from mapfold.core.query.sorting import Sort
from mapfold.core.query.writer import Entry, id_key
from mapfold.core.store import catalog
from mapfold.core.store.batches import Batch
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import check_size, decode, encode
from mapfold.core.watch import Watch

KEYS_PER_STEP = 4096

_INTEGER_FIELD = re.compile(r'":(?<!"\$date":)-?\d+[,}]')


class Session:
    def __init__(self, functions: Functions, plan: Plan) -> None:
        self._functions = functions
        self._plan = plan
        self._tally = Tally()
        self._start = perf_counter()
        self._met_stored_code = False
        self._key_texts: list[str] = []
        self._js = Interpreter(
            "given", "groups", "mapreduce", heap_mb=functions.heap_mb // plan.workers
        )
        self._js.define(functions.variables)
        sources = {"map": functions.map, "reduce": functions.reduce, "finalize": functions.finalize}
        self._js.run("compileJob", json.dumps(sources))

    def close(self) -> None:
        self._js.close()

    def map_share(self, path: Path, input_: Input, share: int) -> Mapped:
        """Map one of the plan's equal, contiguous parts of the input."""
        start = perf_counter()
        with WorkspaceFile(path, is_prepared=True) as file, file.reading():
            collection = catalog.require(file, input_.namespace)
            context = Context(file, collection.database, Watch(), own_scripts)
            query, sort = parse_filter(input_.query, context), Sort.parse(input_.sort)
            first, last = (
                len(collection.blocks) * n // self._plan.workers for n in (share, share + 1)
            )
            blocks = range(first, last) if self._plan.workers > 1 else None
            scan = Scan(collection, Selection(query, sort, limit=input_.limit), context, blocks)
            for batch in scan.batches(self._plan.fields):
                try:
                    self._map(batch)
                except Error as error:
                    position = self._js.run("position")
                    if position < 0:
                        raise
                    number = batch.chosen_numbers()[position]
                    raise at_document(error, scan, number, self._plan.fields) from None
                tell_parent("progress", self._tally.input)
            context.rest()
        self._tally.emit = self._js.run("emitCount")
        self._tally.read_time = perf_counter() - start - self._tally.map_time
        return Mapped((collection.id, collection.version), self._tally, self._met_stored_code)

    def map_documents(self, text: str) -> None:
        """Map the next part of a stream."""
        self._js.run("loadDocuments", *self._with_types(text, self._plan.tracks_integers))
        try:
            self._map_loaded()
        except Error as error:
            position = self._js.run("position")
            raise (error if position < 0 else in_document(error, decode(text)[position])) from None
        tell_parent("progress", self._tally.input)

    def end_stream(self) -> Mapped:
        self._tally.emit = self._js.run("emitCount")
        self._tally.read_time = perf_counter() - self._start - self._tally.map_time
        return Mapped((0, 0), self._tally, self._met_stored_code)

    def groups(self) -> tuple[str, str, bool]:
        """What was emitted here, for the first worker to `absorb`."""
        as_json = self._js.run("valuesAsJson")
        values = as_json or typed(self._js.run("valuesAsStored"))
        return self._js.run("keyLines"), values, bool(as_json)

    def absorb(self, key_lines: str, values: str, is_json: bool) -> None:
        self._js.limit_heap(self._functions.heap_mb)  # The other workers are leaving.
        if key_lines:
            self._js.run("absorb", key_lines, values, is_json)

    def sort_keys(self) -> int:
        """End the map stage, and count the keys."""
        lines = self._js.run("keyLines")
        texts = lines.split("\n") if lines else []
        order = _sorted_positions(decode(f"[{','.join(texts)}]"))
        self._key_texts = [texts[position] for position in order]
        keys = f"[{','.join(self._key_texts)}]"
        self._js.run("endMapping", orjson.dumps(order).decode(), *self._with_types(keys, True))
        return len(texts)

    def reduce(self) -> int:
        """Return how many keys were reduced."""
        return sum(self._each_step("reduce", self._functions.skip_single_values))

    def finalize(self) -> None:
        self._each_step("finalize")

    def rows(self, start: int) -> str:
        """One step's rows, as the text of an array."""
        return f"[{','.join(map(_row_text, *self._take(start)))}]"

    def entries(self, start: int) -> list[Entry]:
        """One step's rows, ready to store."""
        return _entries(*self._take(start))

    def reduce_with_stored(self, pairs: list[tuple[str, str]]) -> list[Entry]:
        """For `out: {reduce}`: the one row that each stored row and its new one become."""
        key_texts = [encode(decode(old)["_id"]) for old, _ in pairs]
        text = f"[{','.join(f'[{old},{new}]' for old, new in pairs)}]"
        with self._naming_key(key_texts):
            values = self._js.run("reduceWithStored", typed(text)).split("\n")
        return _entries(key_texts, values)

    def _map(self, batch: Batch) -> None:
        tracks = self._plan.tracks_integers
        if batch.bodies is not None:
            text = f"[{','.join([batch.bodies[position] for position in batch.chosen])}]"
            self._js.run("loadDocuments", *self._with_types(text, tracks))
        else:
            names = sorted(self._plan.fields or ())
            columns = [
                each for name in names for each in self._with_types(batch.columns[name], tracks)
            ]
            chosen = orjson.dumps(list(batch.chosen)).decode()
            self._js.run("loadColumns", json.dumps(names), chosen, *columns)
        self._map_loaded()

    def _map_loaded(self) -> None:
        if self._met_stored_code and not self._plan.is_plain:
            return  # The run starts again, on the plain path.
        start = perf_counter()
        self._tally.input += self._js.run("map")
        self._tally.map_time += perf_counter() - start

    def _with_types(self, text: str, tracks_integers: bool) -> tuple[str, bool]:
        self._met_stored_code = self._met_stored_code or '{"$code":' in text
        if tracks_integers and "{" in text and _INTEGER_FIELD.search(text):
            return typed(text), True
        return text, False

    def _each_step(self, stage: str, *arguments: bool) -> list[Any]:
        results = []
        for start in range(0, len(self._key_texts), KEYS_PER_STEP):
            end = min(start + KEYS_PER_STEP, len(self._key_texts))
            with self._naming_key(self._key_texts):
                results.append(self._js.run(stage, start, end, *arguments))
            tell_parent("progress", end)
        return results

    @contextmanager
    def _naming_key(self, key_texts: list[str]) -> Iterator[None]:
        try:
            yield
        except Error as error:
            position = self._js.run("position")
            raise (error if position < 0 else at_key(error, decode(key_texts[position]))) from None

    def _take(self, start: int) -> tuple[list[str], list[str]]:
        keys = self._key_texts[start : start + KEYS_PER_STEP]
        return keys, self._js.run("takeValueLines", start, start + len(keys)).split("\n")


def _sorted_positions(keys: list[Any]) -> list[int]:
    # Python orders text by code point, which is the order of its UTF-8 bytes too.
    ranks = keys if all(type(key) is str for key in keys) else list(map(sort_key, keys))
    return sorted(range(len(keys)), key=ranks.__getitem__)


def _row_text(key_text: str, value_text: str) -> str:
    return f'{{"_id":{key_text},"value":{value_text}}}'


def _entries(key_texts: list[str], value_texts: list[str]) -> list[Entry]:
    entries = []
    for key, *texts in zip(decode(f"[{','.join(key_texts)}]"), key_texts, value_texts, strict=True):
        try:
            entries.append(Entry(id_key(key), check_size(_row_text(*texts))))
        except Error as error:
            raise at_key(Error(error.code, f"out: {error}", {"stage": "out"}), key) from None
    return entries
