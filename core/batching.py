"""Cutting a stream into batches by size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def in_batches(
    items: Iterable[T],
    full_size: int = 2**20,
    size_of: Callable[[Any], int] = lambda text: len(text) + 200,
    most_items: int | None = None,
) -> Iterator[list[T]]:
    """Each batch ends with the item that takes it past `full_size`, or at `most_items`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size > full_size or len(batch) == most_items:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
