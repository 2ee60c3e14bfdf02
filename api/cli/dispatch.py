"""From arguments to an exit status."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import signal
import sys
from argparse import Namespace
from functools import partial

from mapfold.cli.arguments import parse
from mapfold.cli.status import Status, discard, unless_closed
from mapfold.core.errors import Error
from mapfold.core.signals import ending_signals, handling
from mapfold.core.watch import Watch

_SCRIPTED = (None, "run", "compare", "check", "translate", "shell")
_FAILED = 1
_STOPPED = 130  # What a shell reports for a program that Ctrl+C ended.


def dispatch(argv: list[str]) -> int:
    try:
        arguments = parse(argv)
    finally:
        _flush_output()  # Help ends the program from in there.
    if _runs_javascript(arguments):
        from mapfold.core.workers.pool import warm_up

        warm_up(1 if arguments.command else None)  # The workers load while this process does.
    if arguments.command is None:
        return _open_window(arguments)
    return _run_command(arguments)


def _open_window(arguments: Namespace) -> int:
    gc.disable()  # Loading makes no garbage. The window turns this on again.
    # Before PySide, which reads the source of every module that is imported after it.
    importlib.import_module("mapfold.core.workspace")
    len(importlib.import_module("mapfold.core.commands.request").COMMANDS)  # That loads them all.
    from mapfold.gui.app import main

    return main(arguments.workspace)


def _runs_javascript(arguments: Namespace) -> bool:
    """Not for a URI: a worker started this early would inherit the password's variable."""
    return arguments.command in _SCRIPTED and "://" not in str(arguments.workspace)


def _run_command(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    gc.set_threshold(20_000)  # Modules and rows are many objects, and few of them are garbage.
    atexit.register(gc.freeze)  # Python need not search them for cycles on its way out.
    status = Status()
    watch = Watch(status.show_progress, status.say)
    try:
        with handling(ending_signals(), partial(_stop, watch)):
            from mapfold.cli.commands import COMMANDS

            outcome = COMMANDS[arguments.command](arguments, status, watch) or 0
        _flush_output()
        return outcome
    except BrokenPipeError:  # Its reader has seen enough, as `head` does.
        discard(sys.stdout)
    except (Error, KeyboardInterrupt) as error:
        may_have_written = isinstance(error, Error) and error.may_have_written
        status.say(f"mapfold: {'stopped' if watch.cancelled and not may_have_written else error}")
        return _STOPPED if watch.cancelled else _FAILED
    except OSError as error:
        discard(sys.stdout)
        status.say(f"mapfold: {error.strerror or error}")
        return _FAILED
    return 0


def _stop(watch: Watch, number: int, frame: object) -> None:
    """The first Ctrl+C asks the command to stop and tidy up; the second does not wait."""
    if watch.cancelled and signal.Signals(number).name != "SIGHUP":  # SIGHUP may come twice.
        raise KeyboardInterrupt
    watch.cancel()


def _flush_output() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):  # A windowed program may have neither.
        with unless_closed(stream):
            stream.flush()
