"""Pieces of a transfer, worked on by all the worker processes and given back in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from itertools import cycle
from typing import Any, TypeVar

from msgspec import Struct

from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker, cores

T = TypeVar("T")
R = TypeVar("R")


class _Hosted(Struct, frozen=True):
    work: Callable[[Any], Any]

    def close(self) -> None:
        """A worker closes whatever it has hosted."""


def in_workers(
    work: Callable[[T], R], pieces: Iterable[T], watch: Watch
) -> Generator[R, None, None]:
    """`map`, for a function that can be pickled. Each worker is one piece ahead at most."""
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(watch, _Hosted, work)) for _ in range(cores())]
        busy: deque[Worker] = deque()
        for worker, piece in zip(cycle(workers), pieces, strict=False):
            finished = [busy.popleft().receive()] if len(busy) == len(workers) else []
            worker.send("work", piece)
            busy.append(worker)
            yield from finished
        yield from (worker.receive() for worker in busy)
