"""Giving parts of a stage to whichever worker is free, and putting their results in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.workers.pool import Worker, first_to_answer

_PARTS_AHEAD = 4  # For each worker, of the earliest unfinished part. Their results wait in memory.


def results_in_order(
    workers: Sequence[Worker], method: str, parts: Iterable[object]
) -> Iterator[Any]:
    """The result of `method` for each part. Of several failures, the earliest part's is raised."""
    waiting, free = enumerate(parts), list(workers)
    busy: dict[Worker, int] = {}
    finished: dict[int, Any] = {}
    due, has_failed = 0, False
    while True:
        while free and not has_failed and len(finished) < _PARTS_AHEAD * len(workers):
            if not (numbered := next(waiting, None)):
                break
            worker = free.pop()
            busy[worker], part = numbered
            worker.send(method, part)
        if due in finished:
            if isinstance(result := finished.pop(due), Error):
                raise result
            yield result
            due += 1
        elif busy:
            free.append(worker := first_to_answer(busy))
            number = busy.pop(worker)
            try:
                finished[number] = worker.receive()
            except Error as error:
                finished[number], has_failed = error, True
        else:
            return
