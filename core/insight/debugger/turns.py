"""Mapping a job's input on several workers, with the outcomes in the order of the input."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from mapfold.core.insight.debugger.debuggee import InputPart
from mapfold.core.insight.trial.client import TrialClient

DOCUMENTS_FOR_ONE_WORKER = 8000  # Starting another costs more than it saves on a small input.


def mapped_in_turns(
    parts: Iterable[InputPart], client: TrialClient, another: Callable[[], TrialClient], most: int
) -> Iterator[tuple[TrialClient, InputPart]]:
    """Each part, and the client that has just mapped it: `client`, or one of `most` in all."""
    busy: deque[tuple[TrialClient, InputPart]] = deque()
    for part in parts:  # Each is fetched while others are being mapped.
        mapping = part.mapping
        if 0 < len(busy) < most and part.first >= DOCUMENTS_FOR_ONE_WORKER:
            client = another()
        elif busy:
            client, done = busy.popleft()
            client.receive("map")
            yield client, done
        client.send("run", *mapping)
        busy.append((client, part))
    for client, done in busy:
        client.receive("map")
        yield client, done
