"""A spooled list: in memory while it is small, and then in a temporary file."""

from __future__ import annotations

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Generic, TypeVar

from mapfold.core.errors import Error, ErrorCode

T = TypeVar("T")

_MEMORY_BYTES = 16 * 2**20


class Spool(Generic[T]):
    """An append-only list that any thread may read. Its file has no name, so is never left over."""

    def __init__(self, items: Iterable[T] = (), memory_bytes: int | None = None) -> None:
        self._memory_bytes = memory_bytes or _MEMORY_BYTES
        self._file = tempfile.SpooledTemporaryFile(self._memory_bytes)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._lock = threading.Lock()
        self._starts: list[int] = []
        self._size = 0
        for item in items:
            self.append(item)

    @property
    def bytes_on_disk(self) -> int:
        return self._size if self._size > self._memory_bytes else 0

    def append(self, item: T) -> None:
        with self._lock:
            try:
                self._file.seek(self._size)
                pickle.dump(item, self._file)
                self._file.flush()
            except OSError as error:
                place = f"a temporary file in {tempfile.gettempdir()}"
                message = f"cannot write {place}: {error.strerror}"
                raise Error(ErrorCode.FileStreamFailed, message) from None
            self._starts.append(self._size)
            self._size = self._file.tell()

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int) -> T:
        with self._lock:
            self._file.seek(self._starts[index])
            item: T = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries the failed write again.
        file.close()
