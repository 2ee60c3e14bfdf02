"""Things set aside for later, in memory while they are few and then in a temporary file."""

from __future__ import annotations

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from mapfold.core.errors import Error, ErrorCode

T = TypeVar("T")

_MEMORY_BYTES = 16 * 2**20


class Spool(Generic[T]):
    """The file has no name, so not even a killed process leaves it behind."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        try:
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(item, self._file)
            self._file.flush()
        except OSError as error:
            message = f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}"
            raise Error(ErrorCode.FileStreamFailed, message) from None

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)


def in_batches(texts: Iterable[str], characters: int = 2**20) -> Iterator[list[str]]:
    """Runs of texts that are of a handy size together."""
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 200
        if size > characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
