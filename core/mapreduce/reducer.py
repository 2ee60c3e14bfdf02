"""The reduce and finalize stages in one worker, a range of keys at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import orjson
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.mapreduce.error_context import at_key, too_many_values
from mapfold.core.mapreduce.loading import ValuesText
from mapfold.core.mapreduce.shuffle import Groups, KeyRange
from mapfold.core.mapreduce.task import GroupsText, Order
from mapfold.core.values.stored import decode, encode


class Reduced(Struct, frozen=True):
    """A range of reduced keys: a row on each line of `text`, or the values of `waiting` keys."""

    count: int
    calls: int
    text: str
    waiting: list[str] | None = None
    finalize_time: float = 0.0


class Reducer:
    def __init__(self, js: Interpreter, functions: Functions, order: Order, heap_mb: int) -> None:
        self._order = order
        self._js = js
        self._functions = functions
        self._heap_mb = heap_mb
        self._keys: list[str] = []

    def key_at(self, position: int) -> Any:
        """Among those being reduced or finalized."""
        return decode(self._keys[position])

    def take_own(self, keys: list[str], start: int) -> list[str]:
        self._load_keys(keys)
        self._js.run("takeOwnGroups", start)
        return keys

    def take_text(self, groups: GroupsText) -> list[str]:
        self._js.run("layOutEmits", groups.layout)
        self._js.run("loadEmits", *groups.leaves)
        keys: list[str] = self._js.run("groupLoaded", groups.sizes).split("\n")
        self._load_keys(keys)
        return keys

    def take_range(self, key_range: KeyRange) -> list[str] | None:
        """Return its keys. Of equal ones, such as 1 and NumberLong(1), the first stands.

        None if there are such keys, and documents were mapped in an order that cannot tell.
        """
        parts = list(key_range.groups())
        texts: dict[bytes, str] = {}
        for part in reversed(parts):
            texts.update(zip(part.ranks, part.keys, strict=True))
        is_ranked = self._order is Order.RESTORED
        if self._order is not Order.FOLLOWED and any(
            list(map(texts.__getitem__, part.ranks)) != part.keys for part in parts
        ):
            return None
        ranks = sorted(texts)
        places = dict(zip(ranks, range(len(ranks)), strict=True))
        keys = list(map(texts.__getitem__, ranks))
        try:
            self._load_keys(keys)
            self._js.run("emptyGroups", is_ranked)
            for part in parts:
                at = orjson.dumps(list(map(places.__getitem__, part.ranks))).decode()
                if isinstance(part.values, range):
                    self._js.run("absorbKept", at, part.values.start)
                else:
                    self._js.run("absorb", at, f"[{','.join(part.values)}]")
            if is_ranked:
                self._js.run("sortValues")
        except Error as error:
            if error.code != ErrorCode.ExceededMemoryLimit:
                raise
            raise too_many_values(decode(texts[_largest(parts)]), self._heap_mb) from None
        return keys

    def reduce(self, keys: list[str], may_finalize: bool) -> Reduced:
        with self._naming(keys):
            calls = self._js.run("reduce")
        if self._functions.finalize is None:
            return Reduced(len(keys), calls, _rows(keys, self._js.run("takeValueLines")))
        if not may_finalize:
            return Reduced(len(keys), calls, self._js.run("saveResults"), waiting=keys)
        return self._finalize(keys, calls)

    def finalize(self, reduced: Reduced) -> Reduced:
        self._js.run("loadResults", reduced.text)
        return self._finalize(reduced.waiting or [], reduced.calls)

    def reduce_with_stored(self, pairs: list[tuple[str, str]]) -> str:
        keys = [encode(decode(old)["_id"]) for old, _ in pairs]
        text = f"[{','.join(f'[{old},{new}]' for old, new in pairs)}]"
        with self._naming(keys):
            return _rows(keys, self._js.run("reduceWithStored", typed(text)))

    def _finalize(self, keys: list[str], calls: int) -> Reduced:
        start = perf_counter()
        self._load_keys(keys)  # Reduce may have changed its copies.
        with self._naming(keys):
            self._js.run("finalize")
        text = _rows(keys, self._js.run("takeValueLines"))
        return Reduced(len(keys), calls, text, finalize_time=perf_counter() - start)

    def _load_keys(self, keys: list[str]) -> None:
        self._js.run("loadKeys", *ValuesText.of(f"[{','.join(keys)}]", keeps_types=True))

    @contextmanager
    def _naming(self, keys: list[str]) -> Iterator[None]:
        self._keys = keys
        try:
            yield
        except Error as error:
            position = self._js.run("position")
            raise (error if position < 0 else at_key(error, self.key_at(position))) from None


def _rows(keys: list[str], value_lines: str) -> str:
    pairs = zip(keys, value_lines.split("\n"), strict=True)
    return "\n".join([f'{{"_id":{key},"value":{value}}}' for key, value in pairs])


def _largest(parts: list[Groups]) -> bytes:
    sizes: Counter[bytes] = Counter()
    for part in parts:
        lengths = (len(str(values)) for values in part.values)
        sizes.update(dict(zip(part.ranks, lengths, strict=True)))
    return max(sizes, key=sizes.__getitem__)
