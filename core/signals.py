"""The signals that ask a program to end."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


def ending_signals() -> list[signal.Signals]:
    """Ctrl+C, `kill`, Ctrl+Break, and a closed terminal unless `nohup` has it ignored."""
    names = ("SIGINT", "SIGTERM", "SIGBREAK", "SIGHUP")
    return [
        number
        for number in signal.Signals
        if number.name in names
        and not (number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN)
    ]


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[..., object]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, former in previous.items():
            signal.signal(number, former)
