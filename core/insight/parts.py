"""A job's input as stored text, a part at a time."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import orjson
from msgspec import Struct

from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch


class InputPart(Struct, frozen=True, dict=True):
    """The stored text of `count` documents, from the position `first` on."""

    text: str
    first: int
    count: int

    @property
    def end(self) -> int:
        return self.first + self.count

    def id_at(self, position: int) -> Any:
        return decode(orjson.dumps(self.stored_id_at(position)).decode())

    def stored_id_at(self, position: int) -> Any:
        """The `_id` as plain JSON, which is far quicker to get."""
        return self._documents[position - self.first].get("_id")

    def text_at(self, positions: Iterable[int]) -> str:
        """The stored text of just these documents."""
        return orjson.dumps([self._documents[at - self.first] for at in positions]).decode()

    def split(self, most: int, characters: int) -> Iterator[InputPart]:
        """Parts of at `most` so many documents, and of about so many characters."""
        length = max(1, min(most, self.count * characters // len(self.text)))
        for first in range(self.first, self.end, length):
            positions = range(first, min(first + length, self.end))
            yield InputPart(self.text_at(positions), first, len(positions))

    @cached_property
    def _documents(self) -> Any:
        return orjson.loads(self.text)


def numbered(texts: Iterable[tuple[str, int]]) -> Generator[InputPart, None, None]:
    """Each text and its count of documents, as the parts of one input."""
    first = 0
    for text, count in texts:
        yield InputPart(text, first, count)
        first += count


def with_progress(
    parts: Generator[InputPart, None, None], total: int, watch: Watch
) -> Generator[InputPart, None, None]:
    watch.progress("map", 0, total)
    with closing(parts):
        for part in parts:
            yield part
            watch.progress("map", part.end, total)
