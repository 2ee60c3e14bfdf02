"""From arguments to an exit status."""

from __future__ import annotations

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.cli.arguments import parse
from mapfold.cli.status import Status
from mapfold.core.errors import Error
from mapfold.core.watch import Watch

_FAILED = 1
_STOPPED = 130  # What a shell reports for a program that Ctrl+C ended.


def dispatch(argv: list[str]) -> int:
    arguments = parse(argv)
    if arguments.command is None:
        from mapfold.gui.app import main

        return main(arguments.workspace)
    return _run_command(arguments)


def _run_command(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    status = Status()
    watch = Watch(status.show_progress, status.say)
    try:
        with _stopping(watch):
            from mapfold.cli.commands import COMMANDS

            return COMMANDS[arguments.command](arguments, status, watch) or 0
    except BrokenPipeError:  # Its reader has seen enough, as `head` does.
        _discard_stdout()
    except (Error, KeyboardInterrupt) as error:
        has_remains = isinstance(error, Error) and "landedIn" in error.details
        status.say(f"mapfold: {'stopped' if watch.cancelled and not has_remains else error}")
        return _STOPPED if watch.cancelled else _FAILED
    except OSError as error:
        _discard_stdout()
        status.say(f"mapfold: {error.strerror or error}")
        return _FAILED
    return 0


@contextmanager
def _stopping(watch: Watch) -> Iterator[None]:
    """The first Ctrl+C asks the command to stop and tidy up; the second does not wait."""

    def stop(*unused: object) -> None:
        if watch.cancelled:
            raise KeyboardInterrupt
        watch.cancel()

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _discard_stdout() -> None:
    """Python flushes stdout as it exits, and would report the same failure again."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
