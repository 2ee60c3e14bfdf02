"""Choosing how much of the input a check maps, and handing that to its worker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from mapfold.core.batching import in_batches
from mapfold.core.insight.check.reading import Reader
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.workers.pool import Worker

# For each second that a check has. These counts bound its memory too.
_DOCUMENTS, _CHARACTERS, _VALUES = 22_000, 3_000_000, 50_000
_LONGEST_SECONDS = 30
_FIRST_DOCUMENTS = 200
_FOLLOWED_KEYS = 24
_BATCH_CHARACTERS = 2**17
_SAMPLE_SHARE = 0.3  # Documents from all over a collection take longer to read.


class Feeder:
    """`total` is the size of the input, where that is known or quick to learn."""

    def __init__(self, worker: Worker, seconds: float) -> None:
        self.documents = self.values = 0
        self.total: int | None = None
        self._worker = worker
        self._seconds = min(max(seconds, 0.1), _LONGEST_SECONDS)
        self._sent = self._characters = 0

    @property
    def is_partial(self) -> bool:
        return self.documents != self.total

    def feed(self, reader: Reader) -> None:
        """The first documents show how large they are and how much they emit."""
        with closing(reader.in_order()) as documents:
            first: list[str] = []
            self._map(_noting(islice(documents, _FIRST_DOCUMENTS), first), reader)
            room = self._room()
            size = reader.count(room + 1)
            if size <= room:
                if self._map(map(encode, documents), reader):
                    self.total = self.documents
                    return
                self.total = size
        if not reader.job.query.strip("{} \n"):
            self.total = reader.count()
        seen = set(first)
        if size > room and self._map(_new(reader.sample(int(room * _SAMPLE_SHARE)), seen), reader):
            examples = self._worker.call("lonely_keys", _FOLLOWED_KEYS)
            self._map(_new(reader.like(examples, room // 10 + 1), seen), reader)

    def settle(self) -> None:
        """Wait for the batch that the worker is busy with."""
        if counts := self._worker.receive():
            self.documents, self.values = counts

    def _room(self) -> int:
        """How many documents like those so far there is time for."""
        shares = [
            self._characters / _CHARACTERS,
            self.values / _VALUES,
            self.documents / _DOCUMENTS,
        ]
        return max(int(self._seconds * self.documents / (max(shares) or 1)), self.documents)

    def _map(self, lines: Iterable[str], reader: Reader) -> bool:
        """Return whether all were mapped. Later documents may be far larger than the first."""
        most_values = int(2 * self._seconds * _VALUES)
        for batch in in_batches(lines, _BATCH_CHARACTERS):
            self.settle()
            reader.watch.check()
            reader.watch.progress("check", self.documents, 0)
            if self.documents < self._sent or self._characters > 2 * self._seconds * _CHARACTERS:
                return False
            self._worker.send("map", text := "\n".join(batch), most_values)
            self._sent += len(batch)
            self._characters += len(text)
        self.settle()
        return self.documents == self._sent


def _noting(documents: Iterable[Document], lines: list[str]) -> Iterator[str]:
    for line in map(encode, documents):
        lines.append(line)
        yield line


def _new(documents: Iterable[Document], seen: set[str]) -> Iterator[str]:
    for line in map(encode, documents):
        if line not in seen:
            seen.add(line)
            yield line
