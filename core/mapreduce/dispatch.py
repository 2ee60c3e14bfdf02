"""Giving parts of a stage to whichever worker is free, and putting their results in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.workers.pool import Worker, first_to_answer

_PARTS_AHEAD = 5  # For each worker, of the earliest unfinished part. Their results wait in memory.


def results_in_order(
    workers: Sequence[Worker], method: str, parts: Iterable[object], *, in_turn: bool = False
) -> Iterator[Any]:
    """The result of `method` for each part. Of several failures, the earliest part's is raised.

    `in_turn` gives the first part to the first worker, and so on round.
    """
    waiting, free = iter(parts), list(workers)
    queues: list[deque[tuple[int, object]]] = [deque() for _ in (workers if in_turn else [None])]
    busy: dict[Worker, int] = {}
    finished: dict[int, Any] = {}
    taken, due, has_failed = 0, 0, False
    while True:
        for worker in list(free):
            queue = queues[workers.index(worker) % len(queues)]
            while not queue and not has_failed and taken - due < _PARTS_AHEAD * len(workers):
                if (part := next(waiting, None)) is None:
                    break
                queues[taken % len(queues)].append((taken, part))
                taken += 1
            if queue:
                free.remove(worker)
                busy[worker], part = queue.popleft()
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
