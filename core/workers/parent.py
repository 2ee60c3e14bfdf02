"""What code in a worker process can say to its parent."""

from __future__ import annotations

import os
import pickle
import queue
import sys
from typing import Any, Literal

STACK_BYTES = 64 * 2**20  # For JavaScript's 30,000 nested calls, or one with 500,000 arguments.

answers: queue.SimpleQueue[Any] = queue.SimpleQueue()


def tell_parent(
    kind: Literal["result", "error", "log", "progress", "part", "request"], value: object
) -> None:
    try:
        pickle.dump((kind, value), sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except OSError:  # The parent has ended. Only Unix calls that a broken pipe.
        os._exit(1)


def ask_parent(*request: object) -> Any:
    """Wait for what the parent's `Worker.on_request` makes of `request`."""
    tell_parent("request", request)
    return answers.get()
