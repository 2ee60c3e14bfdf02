"""Mapping a job's input on one worker or several, with the replies in the order of the input."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mapfold.core.insight.parts import InputPart
from mapfold.core.insight.trial.client import TrialClient

_DOCUMENTS_FOR_ONE_WORKER = 8000  # Starting another costs more than it saves on a small input.


def mapped_in_turns(
    parts: Iterable[InputPart],
    request: Callable[[InputPart], tuple[Any, ...]],
    client: TrialClient,
    others: Iterable[TrialClient] = (),
) -> Iterator[tuple[InputPart, TrialClient, Any]]:
    """Each part in order, with the client that has just been sent its `request`, and the reply.

    A large input is shared with the `others`, each of which is asked for only when it is needed.
    """
    busy: deque[tuple[InputPart, TrialClient]] = deque()
    spares = iter(others)
    for part in parts:  # Each is fetched while others are being mapped.
        message = request(part)
        if busy and part.first >= _DOCUMENTS_FOR_ONE_WORKER and (spare := next(spares, None)):
            client = spare
        elif busy:
            done, client = busy.popleft()
            yield done, client, client.receive("map")
        client.send(*message)
        busy.append((part, client))
    for done, client in busy:
        yield done, client, client.receive("map")
