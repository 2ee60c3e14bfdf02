"""Choosing how much of the input a check maps, and handing that to its worker."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from mapfold.core.batching import in_batches
from mapfold.core.insight.check.sampling import InputSampler
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document

# For each second that a check has. These counts bound its memory too.
_DOCUMENTS, _CHARACTERS, _VALUES = 22_000, 3_000_000, 50_000
_LONGEST_SECONDS = 30
_FIRST_DOCUMENTS = 200
_FOLLOWED_KEYS = 24
_BATCH_CHARACTERS = 2**17
_SAMPLE_SHARE = 0.3  # Documents from all over a collection take longer to read.


class InputFeeder:
    """Has a trial map the input or a sample. `total` is the input's size, if that is known."""

    def __init__(self, trial: TrialClient, seconds: float) -> None:
        self.documents = self.values = 0
        self.total: int | None = None
        self._trial = trial
        self._seconds = min(max(seconds, 0.1), _LONGEST_SECONDS)
        self._sent = self._characters = 0

    @property
    def is_partial(self) -> bool:
        return self.documents != self.total

    def feed(self, sampler: InputSampler) -> None:
        """Map as much as there is time for, judging by the first documents' size and emits."""
        with closing(sampler.in_order()) as documents:
            seen: set[str] = set()
            self._map(_noting(islice(documents, _FIRST_DOCUMENTS), seen), sampler)
            capacity = self._capacity()
            size = sampler.count(capacity + 1)
            if size <= capacity:
                if self._map(map(encode, documents), sampler):
                    self.total = self.documents
                    return
                self.total = size
        if not sampler.job.query.strip("{} \n"):
            self.total = sampler.count()
        if size > capacity and self._map(
            _new(sampler.sample(int(capacity * _SAMPLE_SHARE)), seen), sampler
        ):
            examples = decode(self._trial.run("map", "keyFields", _FOLLOWED_KEYS))
            self._map(_new(sampler.like(examples, capacity // 10 + 1), seen), sampler)

    def wait(self) -> None:
        """Wait for the batch that the worker is busy with."""
        if self._trial.is_busy:
            self.documents, self.values = json.loads(self._trial.receive("map"))

    def _capacity(self) -> int:
        """How many documents like those so far there is time for."""
        shares = [
            self._characters / _CHARACTERS,
            self.values / _VALUES,
            self.documents / _DOCUMENTS,
        ]
        return max(int(self._seconds * self.documents / (max(shares) or 1)), self.documents)

    def _map(self, lines: Iterable[str], sampler: InputSampler) -> bool:
        """Return whether all were mapped. Later documents may be far larger than the first."""
        most_values = int(2 * self._seconds * _VALUES)
        for batch in in_batches(lines, _BATCH_CHARACTERS):
            self.wait()
            sampler.watch.check()
            sampler.watch.progress("check", self.documents, 0)
            if self.documents < self._sent or self._characters > 2 * self._seconds * _CHARACTERS:
                return False
            self._trial.send("run_with_blame", "mapLines", text := "\n".join(batch), most_values)
            self._sent += len(batch)
            self._characters += len(text)
        self.wait()
        return self.documents == self._sent


def _noting(documents: Iterable[Document], seen: set[str]) -> Iterator[str]:
    for line in map(encode, documents):
        seen.add(line)
        yield line


def _new(documents: Iterable[Document], seen: set[str]) -> Iterator[str]:
    for line in map(encode, documents):
        if line not in seen:
            seen.add(line)
            yield line
