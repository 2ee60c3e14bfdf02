"""One worker's groups on their way from map to reduce: sorted by key, and cut into chunks."""

from __future__ import annotations

from bisect import bisect_left
from itertools import pairwise

import orjson

from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.mapreduce.shuffle import Chunk, Groups, ranks_of
from mapfold.core.workers.parent import tell_parent

_CHUNKS_PER_RUN = 1024
_KEYS_PER_CHUNK = 1024
_FEWEST_CHUNKS = 16  # Of a run, so that even a few keys can be shared out evenly.
_SAMPLE_LENGTH = 128


class Handover:
    """The sorted keys of the groups in JavaScript, which take up to `budget` bytes."""

    def __init__(self, js: Interpreter, budget: int) -> None:
        self.keys: list[str] = []
        self._ranks: list[bytes] = []
        self._js = js
        self._characters = budget // _CHUNKS_PER_RUN  # Of a chunk's values.
        self.piece_length = self._characters // 32

    def sort(self) -> None:
        keys = self._js.run("takeKeyLines").split("\n")[:-1]
        ranks = []
        for at in range(0, len(keys), _KEYS_PER_CHUNK):  # Decoded keys take much more room.
            ranks += ranks_of(keys[at : at + _KEYS_PER_CHUNK])
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        self._js.run("sortGroups", orjson.dumps(order).decode())
        self.keys = list(map(keys.__getitem__, order))
        self._ranks = list(map(ranks.__getitem__, order))

    def sample(self) -> list[bytes]:
        """Evenly spaced ranks; or none, if equal numbers of keys would not be equal work."""
        count = len(self._ranks)
        if count < _SAMPLE_LENGTH or self._js.run("hasDominantKey"):
            return []
        return [self._ranks[at * count // _SAMPLE_LENGTH] for at in range(_SAMPLE_LENGTH)]

    def send_all(self) -> None:
        self._send(0, len(self.keys))
        self._js.run("forgetGroups")
        self.keys, self._ranks = [], []

    def send_others(self, bounds: list[bytes], share: int, workers: int) -> None:
        """Of the ranges that this worker will reduce, send only the keys."""
        places = [bisect_left(self._ranks, bound) for bound in bounds]
        for number, (start, end) in enumerate(pairwise(places)):
            if number % workers != share:
                self._send(start, end)
            elif start < end:
                groups = Groups(self._ranks[start:end], self.keys[start:end], range(start, end))
                tell_parent("part", Chunk.of(groups, weight=0))
        self.keys, self._ranks = [], []

    def _send(self, start: int, end: int) -> None:
        characters = self._characters
        most = min(_KEYS_PER_CHUNK, characters // 64)
        length = min(most, len(self.keys) // _FEWEST_CHUNKS + 1)
        piece = 0
        while start < end:
            text = self._js.run("valueLines", start, piece, min(length, end - start), characters)
            values = text.split("\n")
            inside = slice(start, start + len(values))
            groups = Groups(self._ranks[inside], self.keys[inside], values)
            tell_parent("part", Chunk.of(groups, max(len(text) / characters, len(values) / most)))
            start, piece = (start, piece + 1) if self._js.run("hasMorePieces") else (inside.stop, 0)
