"""The worker process: it hosts one object at a time, and ends when its parent does."""

from __future__ import annotations

import gc
import importlib
import os
import pickle
import queue
import threading
from contextlib import suppress
from typing import IO, Any, NoReturn

from mapfold.core.errors import Error
from mapfold.core.workers.parent import STACK_BYTES, answers, tell_parent

_OBJECTS_PER_COLLECTION = 100_000  # Decoded batches have no cycles, and soon go by themselves.
_STACK_MARGIN = 16 * 2**20  # So that QuickJS notices deep recursion before the system does.


def serve() -> NoReturn:
    requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
    pipe = _take_stdin()
    threading.stack_size(STACK_BYTES + _STACK_MARGIN)
    threading.excepthook = _crash
    threading.Thread(target=_work, args=(requests,), daemon=True).start()
    threading.stack_size(0)
    # QuickJS releases the GIL, so this thread sees the pipe close even during an endless loop.
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            match pickle.load(pipe):
                case ("answer", answer):
                    answers.put(answer)
                case request:
                    requests.put(request)
    os._exit(0)


def _take_stdin() -> IO[bytes]:
    """On Windows, a library that looks at stdin as it loads, as numpy does, waits for any read."""
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return pipe


def _work(requests: queue.SimpleQueue[tuple[Any, ...]]) -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    hosted = None
    while True:
        try:
            match requests.get():
                case ("load", module):
                    importlib.import_module(module)
                    gc.freeze()
                case ("open", factory, *arguments):
                    hosted = factory(*arguments)
                    tell_parent("result", None)
                case ("call", method, *arguments) if hosted:
                    tell_parent("result", getattr(hosted, method)(*arguments))
                case ("call", *_):
                    tell_parent("result", None)  # The parent has the error that opening gave.
                case ("close",) if hosted:
                    hosted.close()
                    hosted = None
                    gc.collect(1)  # Or the cycles of small jobs pile up by the thousand.
        except Error as error:
            tell_parent("error", error)


def _crash(failure: threading.ExceptHookArgs) -> NoReturn:
    threading.__excepthook__(failure)
    os._exit(1)


if __name__ == "__main__":
    serve()
