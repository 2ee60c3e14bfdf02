"""Worker processes, as their parent sees them.

QuickJS cannot be interrupted from outside, so killing its process is the only Stop that always
works. A process also contains a crash.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch

_POLL_SECONDS = 0.02
_LONG_SECONDS = 1.0
_MOST_IDLE_BYTES = 192 * 2**20  # A process seldom gives back all the memory that it has freed.
_USUAL_WORK = "mapfold.core.mapreduce.session"
# A worker does no linear algebra, so it needs no threads for that. And glibc would hand each large
# array back to the system, which takes longer to supply it again than most work on it does.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}
_arrival = threading.Condition()  # Of a message from any worker.
_idle: list[_Process] = []


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 8)


def warm_up(count: int | None = None, module: str = _USUAL_WORK) -> None:
    """Start so many workers, or one for each core, which load `module`. This returns at once."""
    _idle.extend(_Process(module) for _ in range((count or cores()) - len(_idle)))


def are_warm() -> bool:
    """Whether a worker has been started, and is free, for each core."""
    return len(_idle) >= cores()


class Worker:
    """An object that lives in a worker process, made there by `factory(*arguments)`.

    `send` starts one of its methods and `receive` waits for the result, so several workers can be
    busy at once. Meanwhile `on_progress` gets the latest count that the object reports, `on_part`
    each part that it hands over, and `on_request` answers its calls of `ask_parent`.
    """

    def __init__(self, watch: Watch, factory: Callable[..., object], *arguments: object) -> None:
        self._watch = watch
        self._process = _take_process()
        self._process.progress.clear()
        self._process.parts.clear()
        self._start = time.monotonic()
        self._reusable = True
        self._is_closed = False
        self._awaited = 0
        self.on_progress: Callable[[int], object] = lambda count: None
        self.on_part: Callable[[Any], object] = lambda part: None
        self.on_request: Callable[..., object] = lambda *request: None
        self._post("open", factory, *arguments)

    def call(self, method: str, *arguments: object) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def send(self, method: str, *arguments: object) -> None:
        self._post("call", method, *arguments)

    def receive(self, meanwhile: Sequence[Worker] = ()) -> Any:
        """The result of the last method sent. The workers in `meanwhile` report progress too."""
        result = None
        while self._awaited:
            self._watch.check()
            for worker in (self, *meanwhile):
                worker._report_progress()
            try:
                kind, value = self._process.messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if kind == "log":
                self._watch.log(value)
            elif kind == "request":
                self._process.post(("answer", self.on_request(*value)))
            else:
                self._awaited -= 1
                result = self._result(kind, value)
        self._report_progress()
        return result

    def close(self) -> None:
        """Keep the process for another run if it is at rest and small; otherwise kill it."""
        if self._is_closed:
            return
        self._is_closed = True
        if not self._reusable or self._awaited or len(_idle) >= cores():
            self._process.kill()
        elif time.monotonic() - self._start > _LONG_SECONDS and self._process.is_large:
            self._process.kill()
            _idle.append(_Process(_USUAL_WORK))
        else:
            self._process.post(("close",))
            _idle.append(self._process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _post(self, *message: object) -> None:
        self._awaited += 1
        self._process.post(message)

    def _report_progress(self) -> None:
        while self._process.parts:
            self.on_part(self._process.parts.popleft())
        with suppress(IndexError):
            self.on_progress(self._process.progress.pop())

    def _result(self, kind: str, value: Any) -> Any:
        if kind == "result":
            return value
        self._reusable = kind == "error" and value.code != ErrorCode.ExceededMemoryLimit
        if kind == "error":
            raise value
        raise Error(ErrorCode.InternalError, f"the JavaScript worker crashed (status {value})")


def first_to_answer(workers: Collection[Worker]) -> Worker:
    """Wait until one of these busy workers has something to `receive`."""
    while True:
        with _arrival:
            for worker in workers:
                if not worker._process.messages.empty():
                    return worker
            _arrival.wait(_POLL_SECONDS)
        next(iter(workers))._watch.check()


class _Process:
    def __init__(self, module: str) -> None:
        self.messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self.progress: deque[int] = deque(maxlen=1)
        self.parts: deque[Any] = deque()
        self._popen = subprocess.Popen(
            _command_line(),
            env=_ENVIRONMENT | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl+C is for the parent to act on.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        _widen(self._popen.stdin, self._popen.stdout)
        threading.Thread(target=self._listen, name="mapfold worker", daemon=True).start()
        self.post(("load", module))

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    @property
    def is_large(self) -> bool:
        import psutil  # Slow to import, and needed only after long work.

        with suppress(psutil.Error, OSError):
            # In a virtual environment on Windows, Python is the child of a launcher.
            family = [own := psutil.Process(self._popen.pid), *own.children()]
            return bool(sum(each.memory_info().rss for each in family) > _MOST_IDLE_BYTES)
        return False

    def post(self, message: tuple[object, ...]) -> None:
        assert self._popen.stdin
        with suppress(OSError):  # If the process has ended, `_listen` says so.
            pickle.dump(message, self._popen.stdin)
            self._popen.stdin.flush()

    def kill(self) -> None:
        assert self._popen.stdin
        self._popen.kill()
        self._popen.wait()
        with suppress(OSError):
            self._popen.stdin.close()

    def _listen(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                kind, value = pickle.load(replies)
                if kind == "progress":
                    self.progress.append(value)
                elif kind == "part":
                    self.parts.append(value)
                else:
                    self._deliver(kind, value)
        self._deliver("ended", self._popen.wait())

    def _deliver(self, kind: str, value: Any) -> None:
        with _arrival:
            self.messages.put((kind, value))
            _arrival.notify_all()


def _widen(*pipes: Any) -> None:
    """So that a batch passes in one go, without a wait for the reader after every 64 KB."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # Each user has a quota, past which `Popen(pipesize=…)` would fail.
            for pipe in pipes:
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**19)


def _command_line() -> list[str]:
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("mapfold")), "--worker"]
    return [sys.executable, "-P", "-m", "mapfold.core.workers.serve", "--worker"]


def _take_process() -> _Process:
    with suppress(IndexError):
        while not (process := _idle.pop()).is_alive:
            process.kill()
        return process
    return _Process(_USUAL_WORK)


@atexit.register
def _end_idle_processes() -> None:
    while _idle:
        _idle.pop().kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # They answer to the parent alone.
